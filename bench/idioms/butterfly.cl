// One stage of a number-theoretic transform modulo 2^64 - 2^32 + 1.
#define P 0xffffffff00000001ul
ulong add(ulong a, ulong b) {
    ulong s = a + b;
    return s < a || s >= P ? s - P : s;
}
ulong sub(ulong a, ulong b) { return a < b ? a - b + P : a - b; }
ulong mul(ulong a, ulong b) {
    ulong lo = a * b, hi = mul_hi(a, b);
    return add(sub(lo, hi >> 32), (hi & 0xffffffff) * 0xffffffff);
}
kernel void butterfly(global ulong *a, global const ulong *roots, uint span) {
    uint id = get_global_id(0), k = id % span, i = id / span * 2 * span + k;
    ulong u = a[i], v = mul(a[i + span], roots[k]);
    a[i] = add(u, v);
    a[i + span] = sub(u, v);
}

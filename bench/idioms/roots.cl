// Chasing pointers to the root of each tree.
kernel void roots(global const uint *parent, global int *label) {
    uint v = get_global_id(0), depth = 0;
    while (v > 3) {
        v = mul_hi(parent[v], v);
        depth++;
    }
    label[get_global_id(0)] = v + 4 * depth;
}

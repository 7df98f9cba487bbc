// Sums of digits, and greatest common divisors.
kernel void sums(global const uint *keys, global uint *totals, int rounds) {
    uint id = get_global_id(0), total = 0;
    for (int r = 0; r < rounds / 8; r++) {
        uint a = keys[3 * id] + r, b = keys[3 * id + 1], base = keys[3 * id + 2] % 14 + 2;
        for (uint x = a; x; x /= base) total += x % base;
        while (b) {
            uint t = a % b;
            a = b;
            b = t;
        }
        total += a;
    }
    totals[id] = total;
}

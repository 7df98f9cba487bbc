// The n queens, by backtracking from each placing of the first three.
kernel void queens(global uint *counts, int n) {
    uint id = get_global_id(0), full = (1 << n) - 1, count = 0, cols[16], left[16], right[16], open[16];
    uint c = 0, l = 0, r = 0;
    for (uint i = 0, rest = id; i < 3; i++, rest /= n) {
        uint bit = 1 << rest % n;
        if (bit & (c | l | r)) return;
        c |= bit;
        l = (l | bit) << 1;
        r = (r | bit) >> 1;
    }
    int d = 0;
    cols[0] = c;
    left[0] = l;
    right[0] = r;
    open[0] = full & ~(c | l | r);
    while (d >= 0) {
        if (!open[d]) {
            d--;
            continue;
        }
        uint bit = open[d] & -open[d];
        open[d] ^= bit;
        c = cols[d] | bit;
        l = (left[d] | bit) << 1;
        r = (right[d] | bit) >> 1;
        if (c == full) {
            count++;
            continue;
        }
        d++;
        cols[d] = c;
        left[d] = l;
        right[d] = r;
        open[d] = full & ~(c | l | r);
    }
    counts[id] = count;
}

// EXCLUSIVE is 1 if an element is left out of its own result.

#include "common.cl"

#define DEEP (GPU ? 16 : ROWS)

// scan_lanes gives each lane the combination of those up to it, and `total` that of all. In each step, the halves of a
// run of lanes trade their totals, and the upper half takes in the lower's.
V scan_lanes(V x, V *total) {
    *total = x;
    x = EXCLUSIVE ? IDENTITY : x;
    unrolled (int d = 1; d < LANES; d *= 2) {
        V other = shuffle(*total, lane ^ d);
        x = lane & d ? combine(other, x) : x;
        *total = combine(*total, other);
    }
    return x;
}

// scan_rows scans some rows, of which only the first `left` elements exist, and returns the next carry.
V scan_rows(global T *dst, global const T *src, V carry, int rows, int left) {
    V x[DEEP];
    unrolled (int r = 0; r < rows; r++)
        x[r] = r * LANES + lane < left ? src[r * LANES] : IDENTITY;
    unrolled (int r = 0; r < rows; r++) {
        V total, result = combine(carry, scan_lanes(x[r], &total));
        if (r * LANES + lane < left)
            dst[r * LANES] = result;
        carry = combine(carry, total);
    }
    return carry;
}

// scan is given, for each span but the last, the combination of all up to its end. dst may be src.
kernel void scan(global T *dst, global const T *src, global const T *ends, long n, long each) {
    long i = span * each, end = min(i + each, n);
    V carry = span > 0 && i < end ? ends[span - 1] : IDENTITY;
    for (; i + DEEP * LANES <= end; i += DEEP * LANES)
        carry = scan_rows(dst + i + lane, src + i + lane, carry, DEEP, DEEP * LANES);
    for (; i < end; i += LANES)
        carry = scan_rows(dst + i + lane, src + i + lane, carry, 1, min(end - i, (long)LANES));
}

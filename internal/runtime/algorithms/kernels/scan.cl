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

// For integers, whose order does not matter, a CPU needs fewer shuffles: a result is the one a row before, combined
// with the window of LANES elements that ends at it. Each window is made of two that are half as long.
#define SLIDES (!GPU && LANES > 1 && !T_FLOAT)
#if SLIDES

// slide scans n elements, which are a multiple of ROWS rows, and returns the next carry. It reads one row more.
V slide(global T *dst, global const T *src, V result, long n) {
    V pairs[ROWS + 1], before[LANES];
    pairs[ROWS] = combine(src[0], lane > 0 ? src[-1] : IDENTITY);
    unrolled (int d = 2; d < LANES; d *= 2)
        before[d] = IDENTITY;
    for (long i = 0; i < n; i += ROWS * LANES) {
        pairs[0] = pairs[ROWS]; // read early, since it reaches into a row that is overwritten if dst is src
        unrolled (int r = 1; r <= ROWS; r++)
            pairs[r] = combine(src[i + r * LANES], src[i + r * LANES - 1]);
        meet();
        unrolled (int r = 0; r < ROWS; r++) {
            V window = pairs[r];
            unrolled (int d = 2; d < LANES; d *= 2) {
                V earlier = shuffle(lane < LANES - d ? window : before[d], lane - d & LANES - 1);
                before[d] = window, window = combine(window, earlier);
            }
            result = combine(result, window);
            dst[i + r * LANES] = EXCLUSIVE ? result - src[i + r * LANES] : result;
        }
    }
    return shuffle(result, LANES - 1);
}

#endif

// scan is given, for each span but the last, the combination of all up to its end. dst may be src.
kernel void scan(global T *dst, global const T *src, global const T *ends, long n, long each) {
    long i = span * each, end = min(i + each, n);
    V carry = span > 0 && i < end ? ends[span - 1] : IDENTITY;
#if SLIDES
    long most = end - i - LANES & -ROWS * LANES;
    if (most > 0)
        carry = slide(dst + i + lane, src + i + lane, carry, most), i += most;
#else
    for (; i + DEEP * LANES <= end; i += DEEP * LANES)
        carry = scan_rows(dst + i + lane, src + i + lane, carry, DEEP, DEEP * LANES);
#endif
    for (; i < end; i += LANES)
        carry = scan_rows(dst + i + lane, src + i + lane, carry, 1, min(end - i, (long)LANES));
}

// MASKED is 1 if `keep` says which elements are kept, and 0 if it is those from `low` to `high`.

#include "common.cl"
#include "append.cl"

#if MASKED
#define HOLDS(i) (keep[i] > 0)
#else
#define HOLDS(i) ((x[i] >= low) & (x[i] <= high))
#endif

typedef uint __attribute__((aligned(1))) unaligned;

// count gives the number of elements that each span keeps.
kernel void count(global uint *counts, global const T *x, global const char *keep, T low, T high, long n, long each) {
    long i = span * each, end = min(i + each, n);
    uint sum = 0;
#if MASKED && !GPU
    for (; i + 4 * ROWS * LANES <= end; i += 4 * ROWS * LANES) { // four bools at a time, each in its own byte
        uint sums = 0;
        unrolled (int r = 0; r < ROWS; r++)
            sums += ((global const unaligned *)(keep + i))[r * LANES + lane];
        sum += sums * 0x01010101 >> 24;
    }
#else
    for (; i + 2 * ROWS * LANES <= end; i += 2 * ROWS * LANES)
        unrolled (int r = 0; r < 2 * ROWS; r++)
            sum += HOLDS(i + lane + r * LANES);
#endif
    for (; i < end; i += LANES)
        sum += i + lane < end && HOLDS(i + lane);
    sum = sum_lanes(sum);
    STORE(counts[span], sum);
}

// take_rows appends what is kept of some rows, of which only the first `left` elements exist.
PLACE take_rows(global T *dst, PLACE at, PLACE limit, bool has_room, global const T *x, global const char *keep, T low,
                T high, int rows, int left) {
    V elements[ROWS];
    bool holds[ROWS];
    unrolled (int r = 0; r < rows; r++) {
        elements[r] = r * LANES + lane < left ? x[r * LANES] : 0;
        holds[r] = r * LANES + lane < left && HOLDS(r * LANES);
    }
    unrolled (int r = 0; r < rows; r++) {
        uint bits = ballot(holds[r]);
        APPEND(dst, at, limit, has_room, elements[r], holds[r], bits);
        at += popcount(bits);
    }
    return at;
}

// filter is given where each span's results end. It writes nothing if the last is past the room in dst.
kernel void filter(global T *dst, long room, global const uint *ends, global const T *x, global const char *keep, T low,
                   T high, long n, long each) {
    long i = span * each, end = ends[spans - 1] > room ? 0 : min(i + each, n);
    PLACE at = span > 0 ? ends[span - 1] : 0, limit = ends[span];
#define TAKE(roomy, rows, left) take_rows(dst, at, limit, roomy, x + i + lane, keep + i + lane, low, high, rows, left)
    for (; i + ROWS * LANES <= end && HAS_ROOM(at, limit, ROWS); i += ROWS * LANES)
        at = TAKE(true, ROWS, ROWS * LANES);
    for (; i + ROWS * LANES <= end; i += ROWS * LANES)
        at = TAKE(false, ROWS, ROWS * LANES);
    for (; i < end; i += LANES)
        at = TAKE(false, 1, min(end - i, (long)LANES));
}

// MASKED is 1 if `keep` says which elements are kept, and 0 if it is those from `low` to `high`.

#include "common.cl"
#include "append.cl"

#if MASKED
#define HOLDS(i) (keep[i] > 0)
#else
#define HOLDS(i) ((x[i] >= low) & (x[i] <= high))
#endif

typedef uint __attribute__((aligned(1))) unaligned;

// count_kept counts from i up to end.
uint count_kept(global const T *x, global const char *keep, T low, T high, long i, long end) {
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
    return sum_lanes(sum);
}

// count gives the number of elements that each span keeps.
kernel void count(global uint *counts, global const T *x, global const char *keep, T low, T high, long n, long each) {
    uint sum = count_kept(x, keep, low, high, span * each, min(span * each + each, n));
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
        at += popcount((PLACE)bits);
    }
    return at;
}

// take appends what is kept from i up to end.
PLACE take(global T *dst, PLACE at, PLACE limit, global const T *x, global const char *keep, T low, T high, long i,
           long end) {
#define TAKE(roomy, rows, left) take_rows(dst, at, limit, roomy, x + i + lane, keep + i + lane, low, high, rows, left)
    while (i + ROWS * LANES <= end && HAS_ROOM(at, limit, ROWS))
        for (long last = min(end, i + (limit - at)) - ROWS * LANES; i <= last; i += ROWS * LANES) // all would fit
            at = TAKE(true, ROWS, ROWS * LANES);
    for (; i + ROWS * LANES <= end; i += ROWS * LANES)
        at = TAKE(false, ROWS, ROWS * LANES);
    for (; i < end; i += LANES)
        at = TAKE(false, 1, min(end - i, (long)LANES));
    return at;
}

// filter is given where each span's results end. It writes nothing if the last is past the room in dst.
kernel void filter(global T *dst, long room, global const uint *ends, global const T *x, global const char *keep, T low,
                   T high, long n, long each) {
    long i = span * each, end = ends[spans - 1] > room ? 0 : min(i + each, n);
    take(dst, span > 0 ? ends[span - 1] : 0, ends[span], x, keep, low, high, i, end);
}

// filter_alone is for a CPU's only span, and a dst with room for all. It counts only a tail, which keeps enough to
// overwrite what the whole rows before it have stored past their results.
kernel void filter_alone(global T *dst, global uint *kept, global const T *x, global const char *keep, T low, T high,
                         long n) {
    long tail = n, in_tail = 0;
    for (long step = ROWS * LANES; tail > 0 && in_tail < LANES; step *= 2) {
        long from = max(tail - step, 0L) & -ROWS * LANES;
        in_tail += shuffle(count_kept(x, keep, low, high, from, tail), 0); // tells the compiler that the lanes agree
        tail = from;
    }
    long at = take(dst, 0, n, x, keep, low, high, 0, tail);
    at = take(dst, at, at + in_tail, x, keep, low, high, tail, n);
    STORE(*kept, (uint)at);
}

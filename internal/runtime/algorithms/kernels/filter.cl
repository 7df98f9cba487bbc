// MASKED is 1 if `keep` says which elements are kept, and 0 if it is those from `low` to `high`.

#include "common.cl"
#include "append.cl"

#if MASKED
#define HOLDS(i) (keep[i] != 0)
#else
#define HOLDS(i) ((x[i] >= low) & (x[i] <= high))
#endif

// count gives the number of elements that each part keeps.
kernel void count(global uint *counts, global const T *x, global const uchar *keep, T low, T high, long n, long each) {
    long i = part * each, end = min(i + each, n);
    uint sum = 0;
    for (; i + 2 * ROWS * LANES <= end; i += 2 * ROWS * LANES)
        unrolled (int r = 0; r < 2 * ROWS; r++)
            sum += HOLDS(i + lane + r * LANES);
    for (; i < end; i += LANES)
        sum += i + lane < end && HOLDS(i + lane);
    sum = sum_lanes(sum);
    if (lane == 0)
        counts[part] = sum;
}

// filter is given where each part's results end. It writes nothing if the last is past the room in dst.
kernel void filter(global T *dst, long room, global const uint *ends, global const T *x, global const uchar *keep, T low,
                   T high, long n, long each) {
    long i = part * each, end = ends[parts - 1] > room ? 0 : min(i + each, n);
    PLACE at = part > 0 ? ends[part - 1] : 0, limit = ends[part];
    for (; i + ROWS * LANES <= end; i += ROWS * LANES) {
        V rows[ROWS];
        int holds[ROWS];
        unrolled (int r = 0; r < ROWS; r++)
            rows[r] = x[i + lane + r * LANES], holds[r] = HOLDS(i + lane + r * LANES);
        unrolled (int r = 0; r < ROWS; r++) {
            uint bits = ballot(holds[r]);
            APPEND(dst, at, limit, rows[r], holds[r], bits);
            at += popcount(bits);
        }
    }
    for (; i < end; i += LANES) {
        V row = i + lane < end ? x[i + lane] : 0;
        int holds = i + lane < end && HOLDS(i + lane);
        uint bits = ballot(holds);
        APPEND(dst, at, limit, row, holds, bits);
        at += popcount(bits);
    }
}

// A run is adjacent elements with equal keys, of type U. Its total is written by the part that has its last element.

#include "common.cl"
#include "append.cl"

// ends_run may read the next key. If `inner`, there is sure to be one.
int ends_run(global const U *keys, long i, long n, bool inner) {
    return inner || i + 1 < n ? keys[i] != keys[i + 1] : i + 1 == n;
}

// count gives the number of runs that end in each part.
kernel void count(global uint *counts, global const U *keys, long n, long each) {
    long i = part * each, end = min(i + each, n);
    uint sum = 0;
    for (; i + ROWS * LANES <= min(end, n - 1); i += ROWS * LANES)
        unrolled (int r = 0; r < ROWS; r++)
            sum += ends_run(keys, i + lane + r * LANES, n, true);
    for (; i < end; i += LANES)
        sum += ends_run(keys, i + lane, n, false);
    sum = sum_lanes(sum);
    if (lane == 0)
        counts[part] = sum;
}

// scan_runs gives each lane the combination of its run up to it. `bits` has the lanes that end a run.
V scan_runs(V x, uint bits, V carry) {
    uint earlier = bits & lanes_before;
    unrolled (int d = 1; d < LANES; d *= 2) {
        int from = lane & -2 * d | d - 1;
        V before = shuffle(x, from);
        x = (earlier & -(1u << from) | ~lane & d) == 0 ? combine(before, x) : x;
    }
    return earlier == 0 ? combine(carry, x) : x;
}

#define TAKE_ROW(key, value, last)                                                                                     \
    do {                                                                                                               \
        uint bits = ballot(last);                                                                                      \
        V total = scan_runs(value, bits, carry);                                                                       \
        APPEND(dst_keys, at, limit, +(key), last, bits);                                                               \
        APPEND(dst, at, limit, total, last, bits);                                                                     \
        at += popcount(bits);                                                                                          \
        carry = shuffle(last ? IDENTITY : total, LANES - 1);                                                           \
    } while (0)

// total is given where each part's results end, and writes nothing if the last is past the room. It leaves in
// `unfinished` what each part has of a run that goes on.
kernel void total(global U *dst_keys, global T *dst, global T *unfinished, long room, global const uint *ends,
                  global const U *keys, global const T *x, long n, long each) {
    long i = part * each, end = ends[parts - 1] > room ? 0 : min(i + each, n);
    PLACE at = part > 0 ? ends[part - 1] : 0, limit = ends[part];
    V carry = IDENTITY;
#define DEEP (GPU ? 4 : 1)
    for (; i + DEEP * LANES <= min(end, n - 1); i += DEEP * LANES) {
        U row_keys[DEEP];
        V rows[DEEP];
        int lasts[DEEP];
        unrolled (int r = 0; r < DEEP; r++) {
            long j = i + lane + r * LANES;
            row_keys[r] = keys[j], rows[r] = x[j], lasts[r] = ends_run(keys, j, n, true);
        }
        unrolled (int r = 0; r < DEEP; r++)
            TAKE_ROW(row_keys[r], rows[r], lasts[r]);
    }
    for (; i < end; i += LANES) {
        long j = i + lane;
        U key = j < end ? keys[j] : 0;
        V row = j < end ? x[j] : IDENTITY;
        int last = ends_run(keys, j, n, false);
        TAKE_ROW(key, row, last);
    }
    if (lane == 0)
        unfinished[part] = carry;
}

// join adds to each part's first total what the parts before it have of that run.
kernel void join(global T *dst, global const T *unfinished, long room, global const uint *ends) {
    if (part == 0 || ends[parts - 1] > room || ends[part] == ends[part - 1])
        return;
    uint first = ends[part - 1];
    V sum = IDENTITY;
    for (long from = part - 1; from >= 0 && ends[from] == first; from -= LANES)
        sum = combine(sum, from >= lane && ends[from - lane] == first ? unfinished[from - lane] : IDENTITY);
    sum = combine_lanes(sum);
    if (lane == 0)
        dst[first] = combine(sum, dst[first]);
}

// A run is adjacent elements with equal keys, of type U. Its total is written by the span that has its last element.

#include "common.cl"
#include "append.cl"

#if T_FLOAT && MODE == SUM // a total starts with the run's first value, which adding 0 would change if it is -0
#undef IDENTITY
#define IDENTITY (-(V)0)
#endif

// ends_run may read the next key. If `inner`, there is sure to be one.
int ends_run(global const U *keys, long i, long n, bool inner) {
    return inner || i + 1 < n ? keys[i] != keys[i + 1] : i + 1 == n;
}

// count gives the number of runs that end in each span.
kernel void count(global uint *counts, global const U *keys, long n, long each) {
    long i = span * each, end = min(i + each, n);
    uint sum = 0;
    for (; i + ROWS * LANES <= min(end, n - 1); i += ROWS * LANES)
        unrolled (int r = 0; r < ROWS; r++)
            sum += ends_run(keys, i + lane + r * LANES, n, true);
    for (; i < end; i += LANES)
        sum += ends_run(keys, i + lane, n, false);
    sum = sum_lanes(sum);
    STORE(counts[span], sum);
}

// scan_runs gives each lane the combination of its run up to it, within the row. `bits` has the lanes that end a run.
V scan_runs(V x, uint bits) {
    const uint always = 1u << 31; // no lane looks at that one's own bit
    unrolled (int d = 1; d < LANES; d *= 2) {
        int from = lane & -2 * d | d - 1;
        V before = shuffle(x, from);
        x = ((bits | always) & (lane & d ? lanes_before & -(1u << from) : always)) == 0 ? combine(before, x) : x;
    }
    return x;
}

// progress is where the next total goes, and what there is of it so far.
typedef struct {
    PLACE at, limit;
    V carry;
} progress;

// take_rows appends the runs that end in some rows from i on. They are `inner` if an element follows them.
void take_rows(global U *dst_keys, global T *dst, progress *p, bool has_room, global const U *keys, global const T *x,
               long i, long n, int rows, bool inner) {
    U row_keys[ROWS];
    V elements[ROWS];
    bool lasts[ROWS];
    unrolled (int r = 0; r < rows; r++) {
        long j = i + lane + r * LANES;
        row_keys[r] = inner || j < n ? keys[j] : 0;
        elements[r] = inner || j < n ? x[j] : IDENTITY;
        lasts[r] = ends_run(keys, j, n, inner);
    }
#if !GPU
    // Very long and very short runs, which a plain loop's branch predicts well, need no scan.
    bool some = false, all = true;
    unrolled (int r = 0; r < rows; r++)
        some |= lasts[r], all &= lasts[r];
    if (inner && ballot(some) == 0) {
        unrolled (int r = 1; r < rows; r++)
            elements[0] = combine(elements[0], elements[r]);
        p->carry = combine(p->carry, combine_lanes(elements[0]));
        return;
    }
    if (has_room && ballot(all) == (1u << LANES) - 1) {
        elements[0] = lane == 0 ? combine(p->carry, elements[0]) : elements[0];
        unrolled (int r = 0; r < rows; r++, p->at += LANES)
            dst_keys[p->at + lane] = row_keys[r], dst[p->at + lane] = elements[r];
        p->carry = IDENTITY;
        return;
    }
#endif
    unrolled (int r = 0; r < rows; r++) {
        uint bits = ballot(lasts[r]);
        V scanned = scan_runs(elements[r], bits), total = bits & lanes_before ? scanned : combine(p->carry, scanned);
        APPEND(dst_keys, p->at, p->limit, has_room, +row_keys[r], lasts[r], bits);
        APPEND(dst, p->at, p->limit, has_room, total, lasts[r], bits);
        p->at += popcount(bits);
        p->carry = shuffle(lasts[r] ? IDENTITY : total, LANES - 1);
    }
}

// total is given where each span's results end, and writes nothing if the last is past the room. It leaves in
// `unfinished` what each span has of a run that goes on.
kernel void total(global U *dst_keys, global T *dst, global T *unfinished, long room, global const uint *ends,
                  global const U *keys, global const T *x, long n, long each) {
    long i = span * each, end = ends[spans - 1] > room ? 0 : min(i + each, n);
    progress p = {span > 0 ? ends[span - 1] : 0, ends[span], IDENTITY};
    const int rows = 4;
    for (; i + rows * LANES <= min(end, n - 1) && HAS_ROOM(p.at, p.limit, rows); i += rows * LANES)
        take_rows(dst_keys, dst, &p, true, keys, x, i, n, rows, true);
    for (; i + rows * LANES <= min(end, n - 1); i += rows * LANES)
        take_rows(dst_keys, dst, &p, false, keys, x, i, n, rows, true);
    for (; i < end; i += LANES)
        take_rows(dst_keys, dst, &p, false, keys, x, i, n, 1, false);
    STORE(unfinished[span], p.carry);
}

// join adds to each span's first total what the spans before it have of that run.
kernel void join(global T *dst, global const T *unfinished, long room, global const uint *ends) {
    if (span == 0 || ends[spans - 1] > room || ends[span] == ends[span - 1])
        return;
    uint first = ends[span - 1];
    V sum = IDENTITY;
    for (long from = span - 1; from >= 0 && ends[from] == first; from -= LANES)
        sum = combine(sum, from >= lane && ends[from - lane] == first ? unfinished[from - lane] : IDENTITY);
    sum = combine_lanes(sum);
    if (lane == 0)
        dst[first] = combine(sum, dst[first]);
}

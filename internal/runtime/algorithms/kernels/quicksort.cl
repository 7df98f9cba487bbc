// Quicksort of integers in a CPU's lanes, in place. A range of up to WINDOW keys, which is HELD rows, is sorted by a
// bitonic network. HELD is at least LANES. A longer one is partitioned a block at a time.

#include "common.cl"

#define WINDOW (HELD * LANES)
#define BLOCK (ROWS * LANES)

// recode turns floats into signed integers of the same order, with the NaNs first, or back.
kernel void recode(global T *x, long back, long n, long each) {
    V nans = ((V)1 << (T_BITS == 32 ? 23 : 52)) - 1, before = back ? -nans : 0, after = back ? 0 : nans;
#define RECODE(i) (bits = x[i] + before, x[i] = (bits < 0 ? bits ^ MOST : bits) + after)
    long i = span * each, end = min(i + each, n);
    V bits;
    for (; i + BLOCK <= end; i += BLOCK)
        unrolled (int r = 0; r < ROWS; r++)
            RECODE(i + lane + r * LANES);
    for (i += lane; i < end; i += LANES)
        RECODE(i);
}

// exchange orders each key with the one whose place differs from its own by the bits in `flip`. The place of a key is
// lane * HELD + row, so that most exchanges are between whole rows.
void exchange(V *rows, int flip) {
    int across = flip / HELD, top = 1 << 31 - clz(flip);
    V others[HELD];
    unrolled (int r = 0; r < HELD; r++)
        others[r] = across ? shuffle(rows[r ^ flip % HELD], lane ^ across) : rows[r ^ flip % HELD];
    unrolled (int r = 0; r < HELD; r++) {
        bool upper = across ? lane & top / HELD : r & top;
        V a = across || !upper ? rows[r] : others[r], b = across || !upper ? others[r] : rows[r];
        // Where 64 bits have no maximum, this costs less than a second comparison and choice.
        rows[r] = !upper ? min(a, b) : T_BITS == 64 && LANES < 16 ? a ^ b ^ min(a, b) : max(a, b);
    }
}

// transpose swaps each bit of a key's lane with the same bit of its row.
void transpose(V *rows) {
    unrolled (int bit = 1; bit < LANES; bit *= 2) {
        V others[HELD];
        unrolled (int r = 0; r < HELD; r++)
            others[r] = shuffle(rows[r ^ bit], lane ^ bit);
        unrolled (int r = 0; r < HELD; r++)
            rows[r] = (lane ^ r) & bit ? others[r] : rows[r];
    }
}

void sort_window(global T *x) {
    V rows[HELD];
    unrolled (int r = 0; r < HELD; r++)
        rows[r] = x[r * LANES + lane];
#define MERGE(size)                                                                                                    \
    if (size <= WINDOW)                                                                                                \
        unrolled (int step = size / 2; step > 0; step /= 2)                                                            \
            exchange(rows, step == size / 2 ? size - 1 : step);
    MERGE(2) MERGE(4) MERGE(8) MERGE(16) MERGE(32) MERGE(64) MERGE(128) MERGE(256)
    transpose(rows);
    meet();
    unrolled (int r = 0; r < HELD; r++)
        x[r % LANES * HELD + r / LANES * LANES + lane] = rows[r];
    meet();
}

// Gaps are the places between the keys that have been partitioned, at both ends of a range, and those still to be read.
typedef struct { long low, high; } gaps;

// place stores a row at both ends of the gaps, which keep its keys below the pivot and the rest. Only the last `count`
// lanes have keys.
void place(global T *x, gaps *g, V row, V pivot, int count) {
    bool below = (row < pivot) & (lane >= LANES - count);
    long low = popcount((long)ballot(below));
    row = partition(row, below);
    x[g->low + lane] = row;
    x[g->high - LANES + lane] = row;
    g->low += low, g->high += low - count;
}

// split moves the keys below the pivot to the front of a range of at least two blocks, and returns where they end. It
// sets a block aside from each end, and then always reads from the end whose gap is smaller.
long split(global T *x, long from, long to, V pivot) {
    V aside[2 * ROWS];
    unrolled (int r = 0; r < ROWS; r++)
        aside[r] = x[from + r * LANES + lane], aside[ROWS + r] = x[to - BLOCK + r * LANES + lane];
    gaps g = {from, to};
    from += BLOCK, to -= BLOCK;
    int odd = to - from & LANES - 1;
    from += odd;
    place(x, &g, x[from - LANES + lane], pivot, odd);
    for (; to - from & BLOCK - 1; from += LANES)
        place(x, &g, x[from + lane], pivot, LANES);
    while (from < to) {
        bool front = from - g.low <= BLOCK;
        long at = front ? from : to - BLOCK;
        from += front ? BLOCK : 0, to -= front ? 0 : BLOCK;
        V rows[ROWS];
        unrolled (int r = 0; r < ROWS; r++)
            rows[r] = x[at + r * LANES + lane];
        unrolled (int r = 0; r < ROWS; r++)
            place(x, &g, rows[r], pivot, LANES);
    }
    unrolled (int r = 0; r < 2 * ROWS; r++)
        place(x, &g, aside[r], pivot, LANES);
    meet();
    return g.low;
}

V median(V a, V b, V c) { return max(min(a, b), min(max(a, b), c)); }

// sample takes the medians of three rows at random places.
V sample(global const T *x, long from, long to, ulong *random) {
    ulong places = to - from - LANES;
    *random = *random * 6364136223846793005 + 1442695040888963407;
#define ROW(n) x[from + (long)((*random >> 64 - 16 * n & 0xffff) * places >> 16) + lane]
    return median(ROW(1), ROW(2), ROW(3));
}

// choose_pivot takes a median of medians: of 9 keys, or of 27 in a range that is long enough to repay that.
V choose_pivot(global const T *x, long from, long to, ulong *random) {
    V m = sample(x, from, to, random);
    if (to - from > 4 * WINDOW)
        m = median(m, sample(x, from, to, random), sample(x, from, to, random));
    return shuffle(median(m, shuffle(m, lane ^ 1), shuffle(m, lane ^ 2)), 0);
}

typedef struct { long from, to, pivot, middle; } split_span;

// split_spans splits a range of at least two blocks for each group.
kernel void split_spans(global T *x, global split_span *all) {
    all[span].middle = split(x, all[span].from, all[span].to, all[span].pivot);
}

// swap is given two places and a length for each group.
kernel void swap(global T *x, global const long *swaps) {
    global T *a = x + swaps[3 * span] + lane, *b = x + swaps[3 * span + 1] + lane;
    long i = 0, length = swaps[3 * span + 2];
#define SWAP(i) (held = a[i], a[i] = b[i], b[i] = held)
    V held;
    for (; i + LANES <= length; i += LANES)
        SWAP(i);
    if (lane < (int)(length - i))
        SWAP(i);
}

// quicksort sorts a range of at least WINDOW keys for each group.
kernel void quicksort(global T *x, global const long *bounds, ulong random) {
    local long stack[2 * 64];
    long end = bounds[2 * span + 1], from = bounds[2 * span], to = end, depth = 0;
    for (;;) {
        if (to - from <= WINDOW) {
            // The window takes in keys of the ranges around, but leaves each of those with the keys that it had.
            if (to - from > 1)
                sort_window(x + min(from, end - WINDOW));
            if (depth == 0)
                return;
            depth--;
            from = stack[2 * depth], to = stack[2 * depth + 1];
            continue;
        }
        V pivot = choose_pivot(x, from, to, &random);
        // If no key is below the pivot, a second split sets apart those that equal it.
        long front, back;
        for (bool again = false;; again = true) {
            back = again && pivot == MOST ? to : split(x, from, to, pivot + again);
            front = again ? from : back;
            if (again || back > from)
                break;
        }
        // The longer side waits, so the stack stays shallow.
        bool back_waits = front - from < to - back;
        stack[2 * depth] = back_waits ? back : from, stack[2 * depth + 1] = back_waits ? to : front;
        depth++;
        from = back_waits ? from : back, to = back_waits ? front : to;
        meet();
    }
}

#include "common.cl"

// A chunk is taken as rows of COLUMNS elements. Each column is combined in order, and then the columns by halving, so
// the rounding of a sum does not depend on LANES.
#define COLUMNS 64
#define WIDE (COLUMNS / LANES)
#define DEEP (GPU ? 8 : 1)
#if LANES == 1 // a vendor's compiler takes seconds over so many columns
#undef unrolled
#define unrolled _Pragma("nounroll") for
#endif

// reduce combines each chunk of x. A span is a whole number of chunks.
kernel void reduce(global T *totals, global const T *x, long chunk, long n, long each) {
    long end = min(span * each + each, n), slot = each == chunk ? span : span * (each / chunk);
    for (long i = span * each; i < end; slot++) {
        long stop = min(i + chunk, end);
        V columns[WIDE];
        unrolled (int w = 0; w < WIDE; w++)
            columns[w] = IDENTITY;
        for (; i + DEEP * COLUMNS <= stop; i += DEEP * COLUMNS)
            unrolled (int w = 0; w < DEEP * WIDE; w++)
                columns[w % WIDE] = combine(columns[w % WIDE], (x + i + lane)[w * LANES]);
        for (; i < stop; i += COLUMNS) {
            int left = min(stop - i, (long)COLUMNS);
            unrolled (int w = 0; w < WIDE; w++)
                columns[w] = combine(columns[w], w * LANES + lane < left ? (x + i + lane)[w * LANES] : IDENTITY);
        }
        unrolled (int w = WIDE - 1; w > 0; w--) { // halves the rows of lanes, from the last down
            int to = w - (1 << 31 - clz(w));
            columns[to] = combine(columns[to], columns[w]);
        }
        V total = combine_lanes(columns[0]);
        STORE(totals[slot], total);
    }
}

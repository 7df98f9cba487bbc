// A table has a count for each bin, and one more for the elements that are in none.

#include "common.cl"

uint bin_of(V x, uint bins, V low, V high, V scale, V width) {
#if T_FLOAT
    return (x >= low) & (x <= high) ? min((uint)(int)((x - low) * scale / width), bins - 1) : bins;
#else
    return min((WORD)x, (WORD)bins);
#endif
}

#if GPU

// LOCAL_BINS, if not zero, is the room for a table in local memory, which each group adds to the whole at its end.

// histogram adds to one table.
kernel void histogram(global uint *table, long bins, global const T *x, T low, T high, T scale, T width, long n,
                      long each) {
#if LOCAL_BINS
    local uint own[LOCAL_BINS];
    for (int b = get_local_id(0); b <= bins; b += get_local_size(0))
        own[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    global uint *own = table;
#endif
    long i = span * each + lane, end = min(span * each + each, n);
    for (; i + ROWS * LANES <= end; i += ROWS * LANES) {
        V rows[ROWS];
        unrolled (int r = 0; r < ROWS; r++)
            rows[r] = x[i + r * LANES];
        unrolled (int r = 0; r < ROWS; r++)
            atomic_inc(&own[bin_of(rows[r], bins, low, high, scale, width)]);
    }
    for (; i < end; i += LANES)
        atomic_inc(&own[bin_of(x[i], bins, low, high, scale, width)]);
#if LOCAL_BINS
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int b = get_local_id(0); b <= bins; b += get_local_size(0))
        if (own[b] != 0)
            atomic_add(&table[b], own[b]);
#endif
}

#else

// A table has COPIES of each count side by side, which take turns, so that equal elements need not wait for each other.

#define BATCH 256

// histogram adds to a table for each span. The lanes find the places of a batch, and then one of them counts.
kernel void histogram(global uint *tables, long bins, global const T *x, T low, T high, T scale, T width, long n,
                      long each) {
    local uint places[BATCH];
    global uint *own = tables + span * (bins + 1) * COPIES;
    long i = span * each, end = min(i + each, n);
    if (T_BITS == 8 && !T_SIGNED && bins >= 256) // every element is its own bin
        for (; i + 16 <= end; i += 16)
            if (lane == 0)
                unrolled (int k = 0; k < 16; k++)
                    (own + k % COPIES)[(long)x[i + k] * COPIES]++;
    for (; i + BATCH <= end; i += BATCH) {
        for (int j = 0; j < BATCH; j += LANES)
            places[j + lane] = bin_of(x[i + j + lane], bins, low, high, scale, width) * COPIES + lane % COPIES;
        meet();
        if (lane == 0)
            for (int j = 0; j < BATCH; j += 16)
                unrolled (int k = 0; k < 16; k++)
                    own[places[j + k]]++;
        meet();
    }
    if (lane == 0)
        for (; i < end; i++)
            own[bin_of(x[i], bins, low, high, scale, width) * COPIES]++;
}

#endif

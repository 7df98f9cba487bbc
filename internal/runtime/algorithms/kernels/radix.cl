// One pass of a stable radix sort, from the least digit up. The host scans the counts in between. CARRIES is 1 if
// values of type U move with the keys, and DESCENDING if the greatest key comes first. Here a span is a whole group's.

#include "common.cl"

#define DIGITS 256
#define group ((int)get_group_id(0))
#define groups ((int)get_num_groups(0))

// digit_of orders keys as cmp.Compare does: NaNs are least and all equal, as are the zeros. No integer is below `base`.
uint digit_of(V key, V base, int shift) {
#if T_FLOAT
    WORD sign = (WORD)1 << T_BITS - 1, size = AS(WORD, key) & ~sign;
    WORD order = key != key ? 0 : AS(SIGNED_WORD, key) < 0 ? sign - size : sign + size;
#else
    WORD order = key - base;
#endif
    return (uint)((DESCENDING ? ~order : order) >> shift) & DIGITS - 1;
}

#if GPU

// A group has a thread for each digit, and takes tiles of KEYS keys for each thread.

#define WARPS (DIGITS / LANES)
#define TILE (DIGITS * KEYS)
#define thread ((int)get_local_id(0))
#define warp (thread / LANES)
#define sync() barrier(CLK_LOCAL_MEM_FENCE)

kernel void count(global uint *counts, global const T *keys, T base, long shift, long n, long each) {
    local uint own[WARPS * DIGITS];
    unrolled (int w = 0; w < WARPS; w++)
        own[w * DIGITS + thread] = 0;
    sync();
    long i = group * each, end = min(i + each, n);
    for (; i + TILE <= end; i += TILE) {
        V rows[KEYS];
        unrolled (int k = 0; k < KEYS; k++)
            rows[k] = (keys + i + thread)[k * DIGITS];
        unrolled (int k = 0; k < KEYS; k++)
            atomic_inc(&own[warp * DIGITS + digit_of(rows[k], base, shift)]);
    }
    for (i += thread; i < end; i += DIGITS)
        atomic_inc(&own[warp * DIGITS + digit_of(keys[i], base, shift)]);
    sync();
    uint sum = 0;
    unrolled (int w = 0; w < WARPS; w++)
        sum += own[w * DIGITS + thread];
    counts[thread * groups + group] = sum;
}

// peers_of gives the lanes that have the same digit.
uint peers_of(uint digit) {
    uint peers = ~0u;
    unrolled (int bit = 1; bit < DIGITS; bit *= 2) {
        bool has = digit & bit;
        peers &= ballot(has) ^ (has ? 0 : ~0u);
    }
    return peers;
}

// sum_before gives each thread the sum of x over the threads before it.
uint sum_before(uint x, local uint *totals) {
    uint sum = x;
    unrolled (int d = 1; d < LANES; d *= 2) {
        uint before = shuffle(sum, lane - d);
        sum += lane >= d ? before : 0;
    }
    if (lane == LANES - 1)
        totals[warp] = sum;
    sync();
    unrolled (int w = 0; w < WARPS - 1; w++)
        sum += w < warp ? totals[w] : 0;
    return sum - x;
}

// scatter sorts each tile in local memory, so that neighbouring threads write neighbouring places.
kernel void scatter(global T *dst_keys, global U *dst_values, global const uint *starts, global const T *keys,
                    global const U *values, T base, long shift, long n, long each) {
    local uint counts[WARPS * DIGITS], moves[DIGITS], totals[WARPS];
    local union { T keys[TILE]; U values[TILE]; } sorted;
    local uint *own = counts + warp * DIGITS;
    uint next = starts[thread * groups + group], last = n - 1;
    long end = min(group * each + each, n);
    for (long i = group * each; i < end; i += TILE) {
        int length = min(end - i, (long)TILE), first = warp * LANES * KEYS + lane;
        V rows[KEYS];
        uint places[KEYS];
        unrolled (int k = 0; k < KEYS; k++)
            rows[k] = first + k * LANES < length ? (keys + i + first)[k * LANES] : 0;
        unrolled (int d = 0; d < DIGITS; d += LANES)
            own[d + lane] = 0;
        // Rank each key among its warp's that have the same digit. Those past the end come last.
        unrolled (int k = 0; k < KEYS; k++) {
            uint digit = first + k * LANES < length ? digit_of(rows[k], base, shift) : DIGITS - 1;
            uint peers = peers_of(digit);
            meet();
            uint rank = own[digit] + popcount(peers & lanes_before);
            meet();
            if (peers >> lane == 1)
                own[digit] = rank + 1;
            places[k] = rank << 8 | digit;
        }
        sync();
        // Each thread finds where its digit starts in the tile, for each warp.
        uint before[WARPS], total = 0;
        unrolled (int w = 0; w < WARPS; w++)
            before[w] = total, total += counts[w * DIGITS + thread];
        uint start = sum_before(total, totals);
        unrolled (int w = 0; w < WARPS; w++)
            counts[w * DIGITS + thread] = start + before[w];
        moves[thread] = next - start;
        next += total;
        sync();
        unrolled (int k = 0; k < KEYS; k++) {
            places[k] = own[places[k] & DIGITS - 1] + (places[k] >> 8);
            sorted.keys[places[k]] = rows[k];
        }
        sync();
        uint targets[KEYS];
        unrolled (int k = 0; k < KEYS; k++) {
            int place = k * DIGITS + thread;
            V key = sorted.keys[place];
            targets[k] = min(moves[digit_of(key, base, shift)] + place, last);
            if (place < length)
                dst_keys[targets[k]] = key;
        }
#if CARRIES
        U carried[KEYS];
        unrolled (int k = 0; k < KEYS; k++)
            carried[k] = first + k * LANES < length ? (values + i + first)[k * LANES] : 0;
        sync();
        unrolled (int k = 0; k < KEYS; k++)
            sorted.values[places[k]] = carried[k];
        sync();
        unrolled (int k = 0; k < KEYS; k++)
            if (k * DIGITS + thread < length)
                dst_values[targets[k]] = sorted.values[k * DIGITS + thread];
#endif
    }
}

#else

// The lanes find the digits of a batch, and then one of them counts or moves its keys.

#define BATCH 128

// find_digits returns the length of the batch.
int find_digits(local uint *digits, global const T *keys, long left, V base, int shift) {
    meet();
    if (left >= BATCH)
        for (int j = 0; j < BATCH; j += LANES)
            digits[j + lane] = digit_of(keys[j + lane], base, shift);
    else
        for (int j = lane; j < left; j += LANES)
            digits[j] = digit_of(keys[j], base, shift);
    meet();
    return min(left, (long)BATCH);
}

#define FOR_BATCH(j, length, body)                                                                                     \
    if (lane == 0) {                                                                                                   \
        if (length == BATCH)                                                                                           \
            for (long from = 0; from < BATCH; from += 8)                                                               \
                unrolled (int step = 0; step < 8; step++) {                                                            \
                    long j = from + step;                                                                              \
                    body                                                                                               \
                }                                                                                                      \
        else                                                                                                           \
            for (long j = 0; j < length; j++) {                                                                        \
                body                                                                                                   \
            }                                                                                                          \
    }

kernel void count(global uint *counts, global const T *keys, T base, long shift, long n, long each) {
    local uint own[DIGITS], digits[BATCH];
    for (int d = 0; d < DIGITS; d += LANES)
        own[d + lane] = 0;
    long end = min(group * each + each, n);
    for (long i = group * each; i < end; i += BATCH) {
        int length = find_digits(digits, keys + i, end - i, base, shift);
        FOR_BATCH(j, length, own[digits[j]]++;)
    }
    meet();
    for (int d = 0; d < DIGITS; d += LANES)
        counts[(d + lane) * groups + group] = own[d + lane];
}

kernel void scatter(global T *dst_keys, global U *dst_values, global const uint *starts, global const T *keys,
                    global const U *values, T base, long shift, long n, long each) {
    local uint next[DIGITS], digits[BATCH];
    for (int d = 0; d < DIGITS; d += LANES)
        next[d + lane] = starts[(d + lane) * groups + group];
    long end = min(group * each + each, n);
    for (long i = group * each; i < end; i += BATCH) {
        int length = find_digits(digits, keys + i, end - i, base, shift);
        FOR_BATCH(j, length,
            uint to = min(next[digits[j]]++, (uint)n - 1);
            dst_keys[to] = keys[i + j];
            if (CARRIES)
                dst_values[to] = values[i + j];)
    }
}

#endif

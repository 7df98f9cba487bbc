#include "product.cl"

// dots serves a thin product of a and a transposed b. Each span takes some rows of a.
kernel void dots(global U *c, long row_step, long column_step, global const T *a, global const T *b, long n, long k,
                 long m, long each) {
    for (long i = span * each; i < min(span * each + each, m); i++)
        for (long j = 0; j < n; j++) {
            global const T *x = a + i * k + lane, *y = b + j * k + lane;
            V sums[4] = {0};
            long p = 0;
            for (; p + 4 * LANES <= k; p += 4 * LANES)
                unrolled (int r = 0; r < 4; r++)
                    sums[r] = multiply_add((V)x[p + r * LANES], (V)y[p + r * LANES], sums[r]);
            V sum = sums[0] + sums[1] + (sums[2] + sums[3]);
            for (; p + LANES <= k; p += LANES)
                sum = multiply_add((V)x[p], (V)y[p], sum);
            if (p < k) { // the last row overlaps the one before
                V more = multiply_add((V)x[k - LANES], (V)y[k - LANES], sum);
                sum = lane >= (int)(p + LANES - k) ? more : sum;
            }
            sum = combine_lanes(sum);
            STORE(c[i * row_step + j * column_step], sum);
        }
}

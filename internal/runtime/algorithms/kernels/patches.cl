// A CPU's product. A group makes one rectangle of c. It copies a block of b, DEPTH by BREADTH, to stay in the caches,
// and then one block of a after another. A patch of c, PATCH_ROWS by PATCH_WIDE rows of lanes, is summed in registers.
//
// Bytes are multiplied as floats, whose sums are exact over one DEPTH.

#include "product.cl"

#if T_FLOAT
#define F T
#else
#define F float
#endif
#define PATCH_COLUMNS (PATCH_WIDE * LANES)
#define HEIGHT 48
#define PITCH (DEPTH + 16) // so that the rows of a block do not compete for a set of the cache
#define STEP 4 // of k, in each iteration; a block is padded to it with zeros

#define A_AT(row, p) (TRANSPOSED_A ? (p) * HEIGHT + (row) : (row) * PITCH + (p))

// copy_row copies `length` elements, and adds zeros up to a whole row of lanes.
void copy_row(local F *to, global const T *from, int length) {
    int i = 0;
    for (; i + LANES <= length; i += LANES)
        to[i + lane] = from[i + lane];
    if (i < length)
        to[i + lane] = i + lane < length ? from[i + lane] : 0;
}

void clear_row(local F *to, int length) {
    for (int i = 0; i < length; i += LANES)
        to[i + lane] = 0;
}

// pack_a copies `rows` by `depth` of a as it lies. The rows that fill up the last patch are zeros.
void pack_a(local F *block, global const T *a, long m, long k, int rows, int depth) {
    int padded = depth + STEP - 1 & -STEP;
    for (int line = 0; line < (TRANSPOSED_A ? padded : (rows + PATCH_ROWS - 1) / PATCH_ROWS * PATCH_ROWS); line++) {
        local F *to = block + (TRANSPOSED_A ? A_AT(0, line) : A_AT(line, 0));
        int length = TRANSPOSED_A ? rows : depth, room = TRANSPOSED_A ? HEIGHT : padded;
        if (line >= (TRANSPOSED_A ? depth : rows))
            length = 0;
        if (length < room)
            clear_row(to, room);
        copy_row(to, a + line * (TRANSPOSED_A ? m : k), length);
    }
}

// pack_b copies `depth` by `columns` of b into panels, each as wide as a patch.
void pack_b(local F *block, global const T *b, long n, long k, int depth, int columns) {
    int padded = depth + STEP - 1 & -STEP, wide = columns + PATCH_COLUMNS - 1 & -PATCH_COLUMNS;
#define B_AT(p, j) ((j) / PATCH_COLUMNS * PATCH_COLUMNS * DEPTH + (p) * PATCH_COLUMNS + (j) % PATCH_COLUMNS + lane)
#if TRANSPOSED_B
    for (uint j = 0; j < wide; j += LANES) {
        int p = 0;
        if (j + LANES <= columns)
            for (; p + STEP <= depth; p += STEP) {
                F across[STEP];
                unrolled (int s = 0; s < STEP; s++)
                    across[s] = (b + j * k + p)[lane * k + s];
                unrolled (int s = 0; s < STEP; s++)
                    block[B_AT(p + s, j)] = across[s];
            }
        for (; p < padded; p++)
            block[B_AT(p, j)] = p < depth && (int)j + lane < columns ? (b + j * k + p)[lane * k] : 0;
    }
#else
    for (int p = 0; p < padded; p++) {
        uint j = 0;
        if (p < depth)
            for (; j + PATCH_COLUMNS <= columns; j += PATCH_COLUMNS)
                unrolled (int w = 0; w < PATCH_WIDE; w++)
                    block[B_AT(p, j) + w * LANES] = (b + p * n + j)[w * LANES + lane];
        for (; j < wide; j += LANES)
            block[B_AT(p, j)] = p < depth && (int)j + lane < columns ? (b + p * n + j)[lane] : 0;
    }
#endif
}

// patch sets or adds to the first `rows` by `columns` of a patch.
void patch(global U *c, long n, local const F *a, local const F *b, int depth, int rows, int columns, bool adds) {
    F sums[PATCH_ROWS * PATCH_WIDE];
    unrolled (int s = 0; s < PATCH_ROWS * PATCH_WIDE; s++)
        sums[s] = 0;
    b += lane;
    for (int p = 0; p < min(depth, DEPTH); p += STEP, a += A_AT(0, STEP), b += STEP * PATCH_COLUMNS)
        unrolled (int d = 0; d < STEP; d++) {
            F y[PATCH_WIDE];
            unrolled (int w = 0; w < PATCH_WIDE; w++)
                y[w] = b[d * PATCH_COLUMNS + w * LANES];
            unrolled (int r = 0; r < PATCH_ROWS; r++) {
                F x = a[A_AT(r, d)];
                unrolled (int w = 0; w < PATCH_WIDE; w++)
                    sums[r * PATCH_WIDE + w] = fma(x, y[w], sums[r * PATCH_WIDE + w]);
            }
        }
#define C_AT(s) (c + (s) / PATCH_WIDE * n + lane)[(s) % PATCH_WIDE * LANES]
    bool whole = rows >= PATCH_ROWS && columns >= PATCH_COLUMNS;
    if (whole && adds)
        unrolled (int s = 0; s < PATCH_ROWS * PATCH_WIDE; s++)
            C_AT(s) += (U)sums[s];
    else if (whole)
        unrolled (int s = 0; s < PATCH_ROWS * PATCH_WIDE; s++)
            C_AT(s) = (U)sums[s];
    else
        unrolled (int s = 0; s < PATCH_ROWS * PATCH_WIDE; s++)
            if (s / PATCH_WIDE < rows && s % PATCH_WIDE * LANES + lane < columns)
                C_AT(s) = (adds ? C_AT(s) : 0) + (U)sums[s];
}

// multiply cuts c into rectangles of `tall` by `wide`. k is not zero.
kernel void multiply(global U *c, global const T *a, global const T *b, long m, long n, long k, long tall, long wide) {
    local F block_a[HEIGHT * PITCH] __attribute__((aligned(64)));
    local F block_b[DEPTH * BREADTH] __attribute__((aligned(64)));
    long across = (n + wide - 1) / wide, top = span / across * tall, left = span % across * wide;
    long bottom = min(top + tall, m), right = min(left + wide, n);
    for (long j = left; j < right; j += BREADTH)
        for (long p = 0; p < k; p += DEPTH) {
            int columns = min(right - j, (long)BREADTH), depth = min(k - p, (long)DEPTH);
            pack_b(block_b, b + (TRANSPOSED_B ? j * k + p : p * n + j), n, k, depth, columns);
            for (long i = top; i < bottom; i += HEIGHT) {
                int rows = min(bottom - i, (long)HEIGHT);
                pack_a(block_a, a + (TRANSPOSED_A ? p * m + i : i * k + p), m, k, rows, depth);
                meet();
                for (int r = 0; r < rows; r += PATCH_ROWS)
                    for (int s = 0; s < columns; s += PATCH_COLUMNS)
                        patch(c + (i + r) * n + j + s, n, block_a + A_AT(r, 0), block_b + s * DEPTH, depth, rows - r,
                              columns - s, p > 0);
                meet();
            }
        }
}

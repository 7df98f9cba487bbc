// A GPU's product. A group of 256 threads makes a square tile of c, and each of them 8 by 8 of that. The operands pass
// through local memory, DEPTH of k at a time, and the next of those are loaded meanwhile. WIDTH divides the length of
// their rows in memory, and is how many elements are loaded as one.

#include "product.cl"

#define THREADS 256
#define TILE 128
#define PITCH (TILE + 4)
#define LOADS (TILE * DEPTH / THREADS / WIDTH)
#define thread ((int)get_local_id(0))

// The place of a thread's load: along the tile, and along k. `by_k` says that memory runs along k.
#define SPOT(load) (WIDTH * thread + WIDTH * THREADS * (load))
#define ALONG(load, by_k) (by_k ? SPOT(0) / DEPTH + WIDTH * THREADS / DEPTH * (load) : SPOT(0) % TILE)
#define DOWN(load, by_k) (by_k ? SPOT(0) % DEPTH : SPOT(0) / TILE + WIDTH * THREADS / TILE * (load))

// fetch loads what starts at `first` along a side of `length`, and at p along k. What lies outside is zero.
void fetch(V *held, global const T *x, bool by_k, int first, int length, int p, int k) {
    unrolled (int load = 0; load < LOADS; load++) {
        uint along = first + ALONG(load, by_k), down = p + DOWN(load, by_k);
        uint at = (by_k ? along * k + down : down * length + along) / WIDTH;
        unrolled (int e = 0; e < WIDTH; e++)
            held[load * WIDTH + e] = 0;
        if ((along < length) & (down < k))
            unrolled (int e = 0; e < WIDTH; e++)
                held[load * WIDTH + e] = (x + (ulong)at * WIDTH)[e];
    }
}

void lay_out(local V *tile, const V *held, bool by_k) {
    unrolled (int load = 0; load < LOADS; load++)
        unrolled (int e = 0; e < WIDTH; e++)
            (tile + DOWN(load, by_k) * PITCH + ALONG(load, by_k))[e * (by_k ? PITCH : 1)] = held[load * WIDTH + e];
}

kernel void multiply(global U *c, global const T *a, global const T *b, long m, long n, long k, long first_tile) {
    local V tiles_a[2 * DEPTH * PITCH] __attribute__((aligned(16)));
    local V tiles_b[2 * DEPTH * PITCH] __attribute__((aligned(16)));
    uint tile = first_tile + get_group_id(0), across = (n + TILE - 1) / TILE;
    int top = tile / across * TILE, left = tile % across * TILE;
    // A warp makes 32 by 64, and a thread four squares of 4 by 4 within that.
    int row = thread / 64 * 32 + thread / 8 % 4 * 4, column = thread / 32 % 2 * 64 + thread % 8 * 4;
    V sums[64], held_a[LOADS * WIDTH], held_b[LOADS * WIDTH];
    unrolled (int s = 0; s < 64; s++)
        sums[s] = 0;
    fetch(held_a, a, !TRANSPOSED_A, top, m, 0, k);
    fetch(held_b, b, TRANSPOSED_B, left, n, 0, k);
    for (uint p = 0; p < k; p += DEPTH) {
        int half_used = p / DEPTH % 2 * DEPTH * PITCH;
        local V *tile_a = tiles_a + half_used, *tile_b = tiles_b + half_used;
        lay_out(tile_a, held_a, !TRANSPOSED_A);
        lay_out(tile_b, held_b, TRANSPOSED_B);
        fetch(held_a, a, !TRANSPOSED_A, top, m, p + DEPTH, k);
        fetch(held_b, b, TRANSPOSED_B, left, n, p + DEPTH, k);
        barrier(CLK_LOCAL_MEM_FENCE);
        unrolled (int d = 0; d < DEPTH; d++) {
            V x[8], y[8];
            unrolled (int s = 0; s < 8; s++) {
                x[s] = (tile_a + row)[d * PITCH + s / 4 * 16 + s % 4];
                y[s] = (tile_b + column)[d * PITCH + s / 4 * 32 + s % 4];
            }
            unrolled (int s = 0; s < 64; s++)
                sums[s] = multiply_add(x[s / 8], y[s % 8], sums[s]);
        }
    }
    unrolled (int s = 0; s < 64; s++) {
        int i = top + row + s / 32 * 16 + s / 8 % 4, j = left + column + s % 8 / 4 * 32 + s % 4;
        if ((i < (int)m) & (j < (int)n))
            c[i * n + j] = sums[s];
    }
}

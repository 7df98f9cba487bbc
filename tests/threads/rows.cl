// Rows of every start and length, which a GPU takes to an aligned place, checks at their ends and moves in vectors.
kernel void k(global const int *first, global const char *bytes, global const short *halves, global int *sums,
              global uchar *copy) {
    int row = get_global_id(0), sum = 0;
    for (int i = first[row]; i < first[row + 1]; i++) {
        sum = sum * 3 + bytes[i] * halves[i];
        copy[i] = bytes[i] ^ row;
    }
    sums[row] = sum;
}

//! run k global=8
//! arg first = 0 0 1 6 15 32 35 47 64
//! arg bytes = -32..31
//! arg halves count=64 = 1 -2 300 -400 5
//! arg sums = 8*0
//! arg copy = 64*0
//! want sums = 0 -32 -134025 -9122811 -53846902 -1190 14039903 -214872457
//! want copy = 225 227 224 225 230 231 229 228 235 234 233 232 239 238 237 235 244..247 240..243 252..255 248..251 5 4
//!   7 5 2 3 0 1 14 15 12 13 10 11 8 8 23 22 21 20 19 18 17 16 31 30 29 28 27 26 25 24

// The last row runs past the end of one buffer, within what would be a vector.
//! run k global=2
//! arg first = 1 11 30
//! arg bytes = 1..30
//! arg halves = 1..27
//! arg sums = 2*0
//! arg copy = 32*0
//! want sums = 206593 1043200968
//! want copy = 0 2..11 13 12 15 14 17 16 19 18 21 20 23 22 25 24 27 26 29 28 31 0 0
//! finding 6: out-of-bounds: read at index 27

// Each unrolled loop takes the result of the one before from its end.
kernel void passes(global int *x, int n) {
    int top = 0, sum = 0;
    for (int i = 0; i < n; i++) top = max(top, x[i]);
    for (int i = 0; i < n; i++) sum += x[i] -= top;
    for (int i = 0; i < n - 3; i++) x[i] = sum;
}

//! run passes global=1
//! arg x = 1..503
//! arg n = 503
//! want x = 500*-126253 -2 -1 0

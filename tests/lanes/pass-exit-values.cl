// Lanes leave the loop at different places of an array of narrow elements, and then write where they stopped.
kernel void insert(global const int *keys, global int *out, int n) {
    int i = get_global_id(0);
    char sorted[6] = {-50, -20, 0, 30, 60, 0};
    int j = n;
    #pragma unroll 1
    for (; j > 0 && sorted[j - 1] > keys[i]; j--) sorted[j] = sorted[j - 1];
    sorted[j] = keys[i];
    out[i] = sorted[i % 6];
}

//! run global=8
//! arg keys = -99 -30 -10 99 40 -60 300 -21
//! arg out = 8*0
//! arg n = 5
//! want out = -99 -30 -10 30 40 60 -50 -21

//! run global=2
//! arg keys = -1 7
//! arg out = 2*0
//! arg n = 7
//! want out = -50 -20
//! finding 7: out-of-bounds: read at index 6 is outside private array "sorted" (6 elements)
//! finding 7: out-of-bounds: read at index 6 is outside private array "sorted" (6 elements)
//! finding 7: out-of-bounds: write at index 7 is outside private array "sorted" (6 elements)
//! finding 8: out-of-bounds: write at index 7 is outside private array "sorted" (6 elements)

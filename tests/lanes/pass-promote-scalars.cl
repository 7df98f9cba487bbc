// One element is updated in every iteration, and another in some iterations or none.
kernel void sums(global const int *values, global int *out, int n) {
    int i = get_global_id(0);
    #pragma unroll 1
    for (int k = 0; k < n; k++) {
        out[2 * i] += values[k] * i;
        if (values[k] == i) out[2 * i + 1]++;
        if (out[2 * i] > 200) return;
    }
}

//! run global=10
//! arg values = 3 1 4 1 5 9 2
//! arg out = 20*100
//! arg n = 7
//! want out = 100 100 125 102 150 101 175 101 200 101 215 101 238 100 261 100 212 100 226 100

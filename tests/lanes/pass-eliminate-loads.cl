// The second read of each element is known already.
kernel void twice(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = in[i] + 1;
    out[16 + i] = in[i] * out[i];
}

//! run global=16
//! arg in = 0..15
//! arg out = 32*0
//! want out = 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 0 2 6 12 20 30 42 56 72 90 110 132 156 182 210 240

// The loop reads the same element in every iteration.
kernel void repeat(global const int *in, global int *out, int rounds) {
    int i = get_global_id(0), total = 0;
    for (int k = 0; k < rounds; k++) total += in[i] * k;
    out[i] = total;
}

//! run global=16
//! arg in = 0..15
//! arg out = 16*0
//! arg rounds = 1000
//! want out = 0 499500 999000 1498500 1998000 2497500 2997000 3496500 3996000 4495500 4995000 5494500 5994000
//!   6493500 6993000 7492500

// Terms with one factor are added before they are multiplied.
kernel void filter(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = 5 * in[i] - in[i + 1] + 5 * in[i + 2] - in[i + 3] + 5 * in[i + 4];
}

//! run global=16
//! arg in = 3 1 4 1 5 9 2 6 5 3 5 8 9 7 9 3 2 3 8 4
//! arg out = 16*0
//! want out = 58 46 45 73 45 83 51 75 84 76 100 72 90 54 89 40

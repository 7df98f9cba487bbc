// Rows, backward rows and small strides are read as whole registers.
kernel void mix_rows(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = in[i] + 100 * in[15 - i] + 10000 * in[2 * i + 1];
}

//! run global=16
//! arg in = 0..31
//! arg out = 16*0
//! want out = 11500 31401 51302 71203 91104 111005 130906 150807 170708 190609 210510 230411 250312 270213 290114
//!   310015

// Away from the edges the clamp does nothing, and the read is of a whole register.
kernel void shift(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = in[clamp(i - 3, 0, 249)];
}

//! run global=256
//! arg in = 0..249
//! arg out = 256*0
//! want out = 3*0 0..249 3*249

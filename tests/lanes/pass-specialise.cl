// The divisor is an argument, and a constant once the launch is known.
kernel void share(global int *out, int parts) {
    int i = get_global_id(0);
    out[i] = (i - 8) / parts;
}

//! run global=16
//! arg out = 16*0
//! arg parts = 3
//! want out = -2 -2 -2 -1 -1 -1 0 0 0 0 0 1 1 1 2 2

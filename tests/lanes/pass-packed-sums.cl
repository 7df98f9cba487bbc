// A sum of bytes fits in 16 bits, so one register does for two.
kernel void smooth(global const uchar *in, global int *out) {
    int i = get_global_id(0);
    out[i] = in[i] + 255 * in[i + 1] + in[i + 2];
}

//! run global=128
//! arg in count=136 = 255 254 0 7 255 255 255 128
//! arg out = 128*0
//! want out count=128 = 65025 261 2040 65287 65535 65408 33150 65407

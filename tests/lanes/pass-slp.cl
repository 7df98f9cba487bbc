// All the components go through the same operations, so they stay in the order of memory.
kernel void add(global const int4 *a, global const int4 *b, global int4 *out) {
    int i = get_global_id(0);
    if (i != 20) out[i] = a[i] * 2 - b[i];
}

//! run global=32
//! arg a = 100..227
//! arg b = 0..127
//! arg out = 128*0
//! want out = 200..279 4*0 284..327

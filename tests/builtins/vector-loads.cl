// vload3 and vstore3 step by three elements, and need only an element's alignment.
kernel void packed(global const uchar *src, global uchar *dst) {
    int i = get_global_id(0);
    vstore3(vload3(i, src + 1).zyx, i, dst + 1);
}

// A load that runs off the end is reported at the call.
kernel void overrun(constant float *src, global float *dst) {
    int i = get_global_id(0);
    dst[i] = vload4(i, src).w;
}

//! run packed global=3
//! arg src = 0..9
//! arg dst = 11*0
//! want dst = 0 3 2 1 6 5 4 9 8 7 0
//! run overrun global=2
//! arg src = 1..7
//! arg dst = 2*9
//! want dst = 4 0
//! finding 10: out-of-bounds

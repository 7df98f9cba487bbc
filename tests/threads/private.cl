// A private union that is reached in several widths, which a GPU interleaves with those of other threads.
kernel void k(global const uint *in, global ulong *out) {
    union { uchar bytes[128]; short halves[64]; uint4 quads[8]; ulong longs[16]; } u;
    int id = get_global_id(0);
    for (int i = 0; i < 8; i++) u.quads[(i + id) & 7] = (uint4)(i, id, -i, in[id]);
    u.bytes[in[id] & 127] = 0x80;
    u.halves[in[id] >> 8 & 63] -= 3;
    ulong sum = u.halves[id];
    for (int i = 0; i < 16; i++) sum = sum * 31 + u.longs[i ^ id];
    out[id] = sum;
}

//! run global=6
//! arg in = 0 0x101 0x3f7f 0x1234 0xffffffff 0x2062
//! arg out = 6*0
//! want out = 3484083016733465512 10309873839256746165 2500679420742661450 17210311371182441656 13243026610557390660
//!   14451524486192617844

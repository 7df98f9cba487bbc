// Private variables that are read as other types than they were written as.
kernel void k(global const uint *in, global uint *out) {
    union { ulong whole; uint words[2]; short halves[4]; uchar bytes[8]; float real; } u;
    u.words[0] = in[0];
    u.words[1] = in[1];
    u.bytes[5] = 0x1ff;
    out[0] = u.bytes[1];
    out[1] = u.halves[1];
    out[2] = u.whole >> 24;
    u.real = 1.0f;
    out[3] = u.whole;
    u.whole = in[0];
    out[4] = u.halves[0] + u.words[1];
    float f = 2.0f;
    ((uchar *)&f)[3] |= 0x80;
    out[5] = f == -2.0f;
}

//! run global=1
//! arg in = 0x84030201 0x08070605
//! arg out = 6*0
//! want out = 2 0xffff8403 0x07ff0584 0x3f800000 0x201 1

// A word that is filled a few bits at a time is set as far as it was filled, and no further.
kernel void k(global uint *out, int shift) {
    uint word;
    word = word & ~7u | 5;
    word = word & ~0x3ff8u | 100 << 3;
    *out = word >> shift & 0x7ff;
}

//! run global=1
//! arg out = 0
//! arg shift = 3
//! want out = 100

//! run global=1 checks=all
//! arg out = 0
//! arg shift = 16
//! finding 6: uninitialized

// The read that starts a compare-and-swap loop is no race, even when it is put together from parts.
kernel void k(volatile global float2 *total) {
    union { ulong bits; float2 pair; } was, now;
    do {
        was.pair = *total;
        now.pair = was.pair + (float2)(1, 2);
    } while (atom_cmpxchg((volatile global ulong *)total, was.bits, now.bits) != was.bits);
}

//! run global=32 local=8
//! arg total = 0 0
//! want total = 32 64

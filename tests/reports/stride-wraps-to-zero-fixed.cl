// The kernel of stride-wraps-to-zero.cl, put right.
kernel void k(global const uint *bits, global uint *ones, uint n)
{
    uint me = get_global_id(0);
    uint hop = get_global_size(0);
    for (uint at = me; at < n; at += hop)
        ones[me] += popcount(bits[at]);
}

//! run global=256 local=64
//! arg bits count=1024 = 0..6
//! arg ones = 256*0
//! arg n = 1024
//! want ones = 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5
//!   4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4
//!   5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5
//!   7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7
//!   5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4 5 7 5 4 6 5 4

// The step of a grid-stride loop is kept in a type too narrow for it and becomes zero.
kernel void k(global const uint *bits, global uint *ones, uint n)
{
    uint me = get_global_id(0);
    uchar hop = get_global_size(0);
    for (uint at = me; at < n; at += hop)
        ones[me] += popcount(bits[at]);
}

//! run global=256 local=64 timeout=100ms checks=safe,off,all
//! arg bits count=1024 = 0..6
//! arg ones = 256*0
//! arg n = 1024
//! finding 6: timeout: this loop was still running when the launch's time ran out
//! note make sure that the loop's step is not zero and that its condition can fail, or allow the launch more time

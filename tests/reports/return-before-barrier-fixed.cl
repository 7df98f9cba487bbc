// The kernel of return-before-barrier.cl, put right.
kernel void k(global const int *hits, global int *relative, int n)
{
    local int base;
    int i = get_global_id(0);
    if (get_local_id(0) == 0)
        base = hits[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i >= n)
        return;
    relative[i] = hits[i] - base;
}

//! run global=64 local=16
//! arg hits = 0..55
//! arg relative = 56*0
//! arg n = 56
//! want relative = 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 8 9 10
//!   11 12 13 14 15 0 1 2 3 4 5 6 7

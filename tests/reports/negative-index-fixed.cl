// The kernel of negative-index.cl, put right.
kernel void k(global const float *level, global float *slope, int n)
{
    int x = get_global_id(0);
    if (x >= n)
        return;
    float before = level[max(x - 1, 0)];
    slope[x] = level[x] - before;
}

//! run global=64 local=16
//! arg level count=64 = 0..6
//! arg slope = 64*0
//! arg n = 64
//! want slope = 0 1 1 1 1 1 1 -6 1 1 1 1 1 1 -6 1 1 1 1 1 1 -6 1 1 1 1 1 1 -6 1 1 1 1 1 1 -6 1 1 1 1 1 1 -6 1 1 1 1 1 1
//!   -6 1 1 1 1 1 1 -6 1 1 1 1 1 1 -6

// The first work-item of a backward difference reads element -1.
kernel void k(global const float *level, global float *slope, int n)
{
    int x = get_global_id(0);
    if (x >= n)
        return;
    float before = level[x - 1];
    slope[x] = level[x] - before;
}

//! run global=64 local=16 checks=safe
//! arg level count=64 = 0..6
//! arg slope = 64*0
//! arg n = 64
//! finding 7: out-of-bounds: read at index -1 is outside buffer "level" (64 elements)
//! note work-item 0 in group 0
//! note the index is negative: test for the edge before the access, or clamp the index

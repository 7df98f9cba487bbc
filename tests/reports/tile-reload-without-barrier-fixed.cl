// The kernel of tile-reload-without-barrier.cl, put right.
kernel void k(global const int *keys, global int *score, int tiles)
{
    local int tile[16];
    int t = get_local_id(0), me = get_global_id(0), acc = 0;
    for (int b = 0; b < tiles; b++) {
        tile[t] = keys[b * 16 + t];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < 16; j++)
            acc += tile[j] * (me + j);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    score[me] = acc;
}

//! run global=32 local=16
//! arg keys count=64 = 0..6
//! arg score = 32*0
//! arg tiles = 4
//! want score = 1423 1612 1801 1990 2179 2368 2557 2746 2935 3124 3313 3502 3691 3880 4069 4258 4447 4636 4825 5014
//!   5203 5392 5581 5770 5959 6148 6337 6526 6715 6904 7093 7282

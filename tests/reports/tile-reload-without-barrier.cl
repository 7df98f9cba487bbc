// The next tile is loaded into local memory while other work-items may still be reading the last one.
kernel void k(global const int *keys, global int *score, int tiles)
{
    local int tile[16];
    int t = get_local_id(0), me = get_global_id(0), acc = 0;
    for (int b = 0; b < tiles; b++) {
        tile[t] = keys[b * 16 + t];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < 16; j++)
            acc += tile[j] * (me + j);
    }
    score[me] = acc;
}

//! run global=32 local=16 checks=all
//! arg keys count=64 = 0..6
//! arg score = 32*0
//! arg tiles = 4
//! finding 7: data-race: write at index 0 of local array "tile" races with a read by another work-item
//! note work-item 0 in group 0
//! note the other access is the read at reports/tile-reload-without-barrier.cl:10:20, by work-item
//! note put barrier(CLK_LOCAL_MEM_FENCE) between the two; a barrier orders only the memory that its flags name

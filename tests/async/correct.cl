// One tile is worked on while the next is on its way, and copies may share an event.
kernel void k(global const int *in, global int *out, int tiles) {
    local int tile[2][8], sums[8];
    int i = get_local_id(0), sum = 0;
    event_t next = async_work_group_copy(tile[0], in, 8, 0);
    for (int t = 0; t < tiles; t++) {
        wait_group_events(1, &next);
        if (t + 1 < tiles)
            next = async_work_group_copy(tile[~t & 1], in + 8 * (t + 1), 8, 0);
        sum += tile[t & 1][7 - i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    sums[i] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_strided_copy(out, sums, 4, 2, 0);
    if (i == 0)
        out[1] = -1;
    async_work_group_copy(out + 8, sums + 4, 4, done);
    wait_group_events(1, &done);
}

//! run global=8 local=8
//! arg in count=800 = 0..7
//! arg out = 12*0
//! arg tiles = 100
//! want out = 700 -1 600 0 500 0 400 0 300 200 100 0

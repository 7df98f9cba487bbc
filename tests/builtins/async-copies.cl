// A group copies more elements than it has work-items, and each work-item then reads what others copied.
kernel void reverse(global const int *src, global int *dst) {
    local int tile[6], turned[6];
    int i = get_local_id(1) * 2 + get_local_id(0), start = 6 * get_group_id(0);
    prefetch(src + start, 6);
    event_t e = async_work_group_copy(tile, src + start, 6, 0);
    wait_group_events(1, &e);
    for (int k = i; k < 6; k += 4) turned[k] = tile[5 - k];
    barrier(CLK_LOCAL_MEM_FENCE);
    e = async_work_group_copy(dst + start, turned, 6, 0);
    wait_group_events(1, &e);
}

// The stride is the global side's. Vectors of three are copied with their padding.
kernel void strided(global const short3 *src, global short3 *dst) {
    local short3 tile[2];
    event_t e = async_work_group_strided_copy(tile, src, 2, 2, 0);
    wait_group_events(1, &e);
    e = async_work_group_strided_copy(dst, tile, 2, 3, 0);
    wait_group_events(1, &e);
}

//! run reverse global=4,2 local=2,2
//! arg src = 1..12
//! arg dst = 12*0
//! want dst = 6 5 4 3 2 1 12 11 10 9 8 7
//! run strided global=3 local=3
//! arg src = 1..12
//! arg dst = 16*0
//! want dst = 1 2 3 4 8*0 9 10 11 12

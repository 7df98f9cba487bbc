// Each kernel gets one thing about an async copy wrong.
kernel void early(global int *a, local int *tile) {
    event_t e = async_work_group_copy(tile, a, 4, 0);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    int x = tile[get_local_id(0)];
    wait_group_events(1, &e);
    a[get_local_id(0)] = x;
}

kernel void forgotten(global int *a, local int *tile) {
    async_work_group_copy(tile, a, 4, 0);
}

kernel void twice(global int *a, local int *tile) {
    event_t e = async_work_group_copy(tile, a, 4, 0);
    wait_group_events(1, &e);
    wait_group_events(1, &e);
}

kernel void own(global int *a, local int *tile) {
    event_t e = async_work_group_copy(tile, a + get_local_id(0), 1, 0);
    wait_group_events(1, &e);
}

kernel void alone(global int *a, local int *tile) {
    if (get_local_id(0) == 0) {
        event_t e = async_work_group_copy(tile, a, 4, 0);
        wait_group_events(1, &e);
    }
}

kernel void hasty(global int *a, local int *tile) {
    tile[get_local_id(0)] = 1;
    event_t e = async_work_group_copy(a, tile, 4, 0);
    wait_group_events(1, &e);
}

kernel void uneven(global int *a, local int *tile) {
    event_t e[2] = {async_work_group_copy(tile, a, 2, 0), async_work_group_copy(tile + 2, a + 2, 2, 0)};
    wait_group_events(1, e + get_local_id(0));
    wait_group_events(1, e + 1 - get_local_id(0));
}

kernel void nothing() {
    event_t e = 0;
    wait_group_events(1, &e);
}

//! run early global=4 local=4 checks=all
//! arg a = 4*0
//! arg tile = local:16
//! finding 5: data-race: read at index 0 of local argument "tile" races with an async copy that writes it

//! run forgotten global=4 local=4 checks=all
//! arg a = 4*0
//! arg tile = local:16
//! finding 11: async-copy: the kernel ends without waiting

//! run twice global=4 local=4 checks=all
//! arg a = 4*0
//! arg tile = local:16
//! finding 17: async-copy: this event is not that of an unfinished async copy

//! run own global=4 local=4 checks=all
//! arg a = 4*0
//! arg tile = local:16
//! finding 21: async-copy: this work-item starts the async copy with other arguments

//! run alone global=4 local=4 checks=all
//! arg a = 4*0
//! arg tile = local:16
//! finding 27: barrier-divergence: only 1 of the group's 4 work-items reach this async copy
//! finding 28: barrier-divergence

//! run hasty global=4 local=4 checks=all
//! arg a = 4*0
//! arg tile = local:16
//! finding 33: data-race: write at index 0 of local argument "tile" races with a read

//! run uneven global=2 local=2 checks=all
//! arg a = 4*0
//! arg tile = local:16
//! finding 40: async-copy: this work-item waits for other events

//! run nothing global=2 local=2 checks=all
//! finding 46: async-copy: this event is not

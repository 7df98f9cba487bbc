// A launch ends at its time limit, though some of a sub-group stop while others wait at a shuffle, and the group's
// barrier is not proved uniform.
kernel void k(global int *flag, global int *out) {
    int x = get_local_id(0);
    if (get_sub_group_id() < flag[0]) barrier(CLK_LOCAL_MEM_FENCE);
    while (flag[1]) x = sub_group_shuffle_xor(x, 1) + 1;
    out[get_global_id(0)] = x;
}

// The same, where they have run apart.
kernel void apart(global int *flag, global int *out) {
    int x = get_local_id(0);
    while (flag[1])
        if (x++ & 1) x += sub_group_shuffle_xor(x, 1);
    out[get_global_id(0)] = x;
}

//! run k global=2 local=2 timeout=50ms
//! arg flag = 2 1
//! arg out = 0 0
//! finding 6: timeout
//! run apart global=2 local=2 timeout=50ms
//! arg flag = 2 1
//! arg out = 0 0
//! finding 13: timeout

// From OpenCL C 2.0 on the last groups may be smaller, while ids, sizes and findings speak of the whole range.
kernel void ids(global int *out, global int *sizes) {
    int group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
    out[get_global_linear_id()] = 100 * group + 10 * work_group_reduce_add(1) + get_local_linear_id();
    for (int d = 0; d < 3 && get_global_linear_id() == get_global_size(0) - 1; d++)
        sizes[d] = 1000 * get_global_size(d) + 100 * get_enqueued_local_size(d) + 10 * get_local_size(d) +
            get_global_offset(d);
}

__attribute__((reqd_work_group_size(4, 1, 1))) kernel void reverse(global int *data) {
    local int tile[4];
    tile[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}

kernel void overrun(global int *out) {
    if (get_global_id(1) >= 2) out[-1] = 1;
    if (get_global_id(0) == 4 || get_global_id(1) == 3) out[-2] = 1;
}

kernel void divergent(global int *out) {
    if (get_global_id(0) != 6) barrier(CLK_LOCAL_MEM_FENCE);
}

// The usual index is wrong in the last group, which races with the first.
kernel void races(global int *out) {
    out[get_group_id(0) * get_local_size(0) + get_local_id(0)] = get_global_id(0);
}

//! options -cl-std=CL2.0
//! run ids global=3,3,3 local=2,2,2 offset=1,2,3
//! arg out = 27*0
//! arg sizes = 3*0
//! want out = 80 81 140 82 83 141 240 241 320 84 85 142 86 87 143 242 243 321 440 441 520 442 443 521 620 621 710
//! want sizes = 3211 3222 3223
//! run ids global=3 local=8
//! arg out = 3*0
//! arg sizes = 3*0
//! want out = 30 31 32
//! want sizes = 3830 1110 1110
//! run reverse global=7
//! arg data = 1..7
//! want data = 4 3 2 1 7 6 5
//! run overrun global=5,4 local=2,2
//! arg out = 0
//! finding 19: out-of-bounds: write at index -2
//! note work-item (4, 0) in group (2, 0); 8 writes in all
//! finding 18: out-of-bounds: write at index -1
//! note work-item (0, 2) in group (0, 1); 10 writes in all
//! run divergent global=7 local=4
//! arg out = 0
//! finding 23: barrier-divergence: only 2 of the group's 3 work-items reach this barrier
//! note work-item 4 in group 1
//! note work-item 6 has returned
//! run races global=5 local=4 checks=all
//! arg out = 5*0
//! finding 28: data-race
//! note work-item 1 in group 0
//! note the other write is at the same place, by work-item 4 in group 1

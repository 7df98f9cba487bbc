// A sub-group's barrier orders only its own work-items, and only the memory that it fences.
kernel void trade(global int *out, int partner, uint flags) {
    local int cells[64];
    int me = get_local_id(0);
    cells[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int turn = 0; turn < 3; turn++) {
        cells[me] = me + turn;
        sub_group_barrier(flags);
        out[me] = cells[me ^ partner] - turn - (me ^ partner);
        sub_group_barrier(flags);
    }
}

kernel void once(global int *out) {
    int me = get_global_id(0);
    out[me] = me;
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_sub_group);
    int next = out[me ^ 1];
    out[me] = next + 2;
}

// What one work-item releases includes what the rest of its sub-group did before their barrier.
kernel void publish(global int *data, global atomic_int *flag, global int *sum) {
    int lane = get_sub_group_local_id();
    if (get_sub_group_id() == 1) {
        data[lane] = lane;
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
        if (lane == 0) atomic_store(flag, 1);
    } else {
        if (lane == 0) while (!atomic_load(flag)) {}
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
        *sum = sub_group_reduce_add(data[lane % 5]);
    }
}

//! options -cl-std=CL3.0
//! run trade global=64 local=64 checks=safe,all
//! arg out = 64*1
//! arg partner = 31
//! arg flags = 1
//! want out = 64*0
//! run trade global=38 local=38 checks=safe,all
//! arg out = 38*1
//! arg partner = 1
//! arg flags = 1
//! want out = 38*0
//! run trade global=64 local=64 checks=all
//! arg out = 64*1
//! arg partner = 32
//! arg flags = 1
//! finding 8: data-race
//! run trade global=64 local=64 checks=all
//! arg out = 64*1
//! arg partner = 1
//! arg flags = 2
//! finding 8: data-race
//! run once global=64 local=32 checks=all
//! arg out = 64*1
//! finding 20: data-race
//! run publish global=37 local=37 checks=safe,all
//! arg data = 5*0
//! arg flag = 0
//! arg sum = 0
//! want sum = 61

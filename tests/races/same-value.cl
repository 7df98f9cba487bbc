// Writes of one same value race only when the launch is strict. One other value is enough for a finding.
kernel void k(global int *flag, int odd) {
    *flag = get_global_id(0) == odd ? 2 : 1;
}

kernel void shared(global int *out, int odd) {
    local uchar flag;
    flag = get_local_id(0) == odd ? 2 : 0x101;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = flag;
}

kernel void last(global int *out) {
    local int flag;
    flag = 1;
    if (get_local_id(0) == get_local_size(0) - 1)
        *out = flag;
}

//! run k global=4096 local=32
//! arg flag = 0
//! arg odd = -1
//! want flag = 1

//! run k global=2 local=1 checks=all strict
//! arg flag = 0
//! arg odd = -1
//! finding 3: data-race: write at index 0 of buffer "flag" races with a write in another group
//! note work-item 0 in group 0
//! note the other write is at the same place, by work-item 1 in group 1

//! run k global=32 local=32 checks=all
//! arg flag = 0
//! arg odd = 0
//! finding 3: data-race

//! run k global=32 local=32 checks=all
//! arg flag = 0
//! arg odd = 31
//! finding 3: data-race

//! run shared global=32 local=32
//! arg out = 32*0
//! arg odd = -1
//! want out = 32*1

//! run shared global=32 local=32 checks=all
//! arg out = 32*0
//! arg odd = 3
//! finding 8: data-race

//! run last global=32 local=32 checks=all
//! arg out = 0
//! finding 15: data-race: write of local variable "flag" races with a read

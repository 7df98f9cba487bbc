// One of a cell's readers may not write it, be it the first of its vector or the last.
kernel void k(global int *out, int writer) {
    local int cell;
    int i = get_local_id(0);
    if (i == 0)
        cell = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = cell;
    if (i == writer)
        cell = 1;
}

//! run global=1 local=1
//! arg out = 0
//! arg writer = 0

//! run global=4 local=4 checks=all
//! arg out = 4*0
//! arg writer = 0
//! finding 10: data-race: write of local variable "cell" races with a read by another work-item

//! run global=4 local=4 checks=all
//! arg out = 4*0
//! arg writer = 3
//! finding 10: data-race

// This group is too large for 32-bit stamps.
//! run global=4096 local=4096 checks=all
//! arg out = 4096*0
//! arg writer = 4095
//! finding 10: data-race
//! note work-item 4095 in group 0

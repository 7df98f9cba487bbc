// Work-items past the end of the data return before a barrier that the rest of their group reaches.
kernel void k(global const int *hits, global int *relative, int n)
{
    local int base;
    int i = get_global_id(0);
    if (i >= n)
        return;
    if (get_local_id(0) == 0)
        base = hits[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    relative[i] = hits[i] - base;
}

//! run global=64 local=16 checks=safe
//! arg hits = 0..55
//! arg relative = 56*0
//! arg n = 56
//! finding 10: barrier-divergence: only 8 of the group's 16 work-items reach this barrier
//! note work-item 48 in group 3
//! note work-item 56 has returned without reaching it
//! note every work-item of a group must reach the barrier: put only the work under the condition, in place of a return or break before the barrier

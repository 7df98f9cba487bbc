// Work-items that have converged break out of a loop whose barriers the others still reach.
kernel void k(global const int *error, global int *rounds)
{
    local int slot[16];
    int t = get_local_id(0);
    int left = error[get_global_id(0)] + 1, used = 0;
    for (int pass = 0; pass < 6; pass++) {
        slot[t] = left;
        barrier(CLK_LOCAL_MEM_FENCE);
        used += slot[t] > 0;
        left = slot[t] / 2;
        if (left == 0)
            break;
    }
    rounds[get_global_id(0)] = used;
}

//! run global=32 local=16 checks=safe
//! arg error = 0..31
//! arg rounds = 32*0
//! finding 9: barrier-divergence: only 15 of the group's 16 work-items reach this barrier
//! note work-item 1 in group 0; 5 times in all
//! note work-item 0 has returned without reaching it
//! note every work-item of a group must reach the barrier: put only the work under the condition, in place of a return or break before the barrier

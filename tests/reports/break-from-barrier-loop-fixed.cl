// The kernel of break-from-barrier-loop.cl, put right.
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
    }
    rounds[get_global_id(0)] = used;
}

//! run global=32 local=16
//! arg error = 0..31
//! arg rounds = 32*0
//! want rounds = 1 2 2 3 3 3 3 4 4 4 4 4 4 4 4 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 6

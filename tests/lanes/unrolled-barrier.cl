// Work-items meet at one barrier in different iterations of a loop, and unrolling the loop does not part them.
kernel void meet(global int *out) {
    int lid = get_local_id(0);
    out[lid] = lid;
    for (int round = 0; round < 2; round++)
        if (round == (lid & 1)) barrier(CLK_GLOBAL_MEM_FENCE);
    out[8 + lid] = out[7 - lid];
}

//! run global=8 local=8
//! arg out = 16*0
//! want out = 0..7 7 6 5 4 3 2 1 0

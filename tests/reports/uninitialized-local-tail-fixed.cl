// The kernel of uninitialized-local-tail.cl, put right.
kernel void k(global const int *flow, global int *sums, int n)
{
    local int part[16];
    int t = get_local_id(0), i = get_global_id(0);
    part[t] = i < n ? flow[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t == 0) {
        int total = 0;
        for (int j = 0; j < 16; j++)
            total += part[j];
        sums[get_group_id(0)] = total;
    }
}

//! run global=48 local=16
//! arg flow = 0..39
//! arg sums = 3*0
//! arg n = 40
//! want sums = 120 376 284

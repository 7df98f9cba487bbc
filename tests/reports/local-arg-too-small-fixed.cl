// The kernel of local-arg-too-small.cl, put right.
kernel void k(global const int *values, global int *sums, local int *part)
{
    int t = get_local_id(0);
    global const int *mine = values + get_group_id(0) * 64;
    int used = 16;
    if (t < used)
        part[t] = mine[t] + mine[t + 16] + mine[t + 32] + mine[t + 48];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t == 0) {
        int total = 0;
        for (int j = 0; j < used; j++)
            total += part[j];
        sums[get_group_id(0)] = total;
    }
}

//! run global=128 local=64
//! arg values = 0..127
//! arg sums = 2*0
//! arg part = local:64
//! want sums = 2016 6112

// Each group waits for the running total of the one before it.
kernel void k(global const int *in, global int *out, volatile global int *totals) {
    local int part[8], before;
    int i = get_local_id(0), group = get_group_id(0), sum = 0;
    part[i] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j <= i; j++)
        sum += part[j];
    if (i == 7) {
        int total = 0;
        while (group > 0 && (total = atomic_or(&totals[group - 1], 0)) < 0) {}
        before = total;
        atomic_xchg(&totals[group], total + sum);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = before + sum;
}

//! run global=512 local=8
//! arg in = 512*1
//! arg out = 512*0
//! arg totals = 64*-1
//! want out = 1..512

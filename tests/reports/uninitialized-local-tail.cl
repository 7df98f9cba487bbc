// In the last, partly filled group a sum reads local slots that no work-item wrote.
kernel void k(global const int *flow, global int *sums, int n)
{
    local int part[16];
    int t = get_local_id(0), i = get_global_id(0);
    if (i < n)
        part[t] = flow[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t == 0) {
        int total = 0;
        for (int j = 0; j < 16; j++)
            total += part[j];
        sums[get_group_id(0)] = total;
    }
}

//! run global=48 local=16 checks=all
//! arg flow = 0..39
//! arg sums = 3*0
//! arg n = 40
//! finding 13: uninitialized: a value from local array "part", which was never set, is stored in buffer "sums"
//! note work-item 32 in group 2
//! note it is declared at reports/uninitialized-local-tail.cl:4:15
//! note local memory starts with no value: write every element that is read, then wait at a barrier

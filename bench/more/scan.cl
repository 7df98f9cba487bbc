// Inclusive prefix sums within each group, by doubling steps in local memory.
kernel void scan(global const int *src, global int *dst, local int *sums) {
    size_t i = get_global_id(0);
    int t = get_local_id(0), n = get_local_size(0);
    sums[t] = src[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 1; step < n; step *= 2) {
        int before = t >= step ? sums[t - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[t] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    dst[i] = sums[t];
}

// Sorts each run of 512 keys in local memory with a bitonic network, two keys to a work-item.
#define RUN 512
kernel void bitonic(global const uint *keys, global uint *sorted) {
    local uint run[RUN];
    uint t = get_local_id(0), base = get_group_id(0) * RUN;
    run[t] = keys[base + t];
    run[t + RUN / 2] = keys[base + t + RUN / 2];
    for (uint size = 2; size <= RUN; size <<= 1) {
        bool ascending = (t & (size / 2)) == 0;
        for (uint stride = size / 2; stride > 0; stride >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint at = 2 * t - (t & (stride - 1));
            uint a = run[at], b = run[at + stride];
            if ((a > b) == ascending) {
                run[at] = b;
                run[at + stride] = a;
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    sorted[base + t] = run[t];
    sorted[base + t + RUN / 2] = run[t + RUN / 2];
}

// Counts bytes with local atomics in a grid-stride loop, then adds each group's counts to the total.
kernel void histogram(global const uchar *src, global uint *bins, uint n) {
    local uint counts[256];
    for (uint b = get_local_id(0); b < 256; b += get_local_size(0))
        counts[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&counts[src[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint b = get_local_id(0); b < 256; b += get_local_size(0))
        atomic_add(&bins[b], counts[b]);
}

// Four passes of a split radix sort within each group.
kernel void radix(global const uint *keys, global uint *sorted) {
    local uint k[256], s[512];
    uint id = get_local_id(0), key = keys[get_global_id(0)];
    for (int bit = 0; bit < 4; bit++) {
        uint zero = !(key >> bit & 1);
        s[id] = 0;
        s[256 + id] = zero;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int d = 1; d < 256; d *= 2) {
            uint t = s[256 + id - d];
            barrier(CLK_LOCAL_MEM_FENCE);
            s[256 + id] += t;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        uint before = s[256 + id] - zero;
        k[zero ? before : s[511] + id - before] = key;
        barrier(CLK_LOCAL_MEM_FENCE);
        key = k[id];
    }
    sorted[get_global_id(0)] = key;
}

// After the barrier, only the first gang of the group has anything to do.
kernel void corners(global const int *in, global int *out) {
    local int tile[256];
    int lid = get_local_id(0);
    tile[lid] = in[lid];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < 4) out[lid] = tile[lid] + 2 * tile[255 - lid];
}

//! run global=256 local=256
//! arg in = 0..255
//! arg out = 4*0
//! want out = 510 509 508 507

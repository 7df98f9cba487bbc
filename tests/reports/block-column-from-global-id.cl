// A block's column is worked out from the global id instead of the group id and read with no addressing mode.
#define SIDE 32
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST;

kernel void k(read_only image2d_t plane, global int *bits)
{
    local int depth[SIDE];
    int t = get_local_id(0), peak = 0;
    int x = get_global_id(0) * SIDE + t, top = get_global_id(1) * SIDE;
    for (int row = 0; row < SIDE; row++)
        peak = max(peak, read_imagei(plane, nearest, (int2)(x, top + row)).x);
    depth[t] = 32 - clz(peak);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t == 0) {
        int deepest = 0;
        for (int j = 0; j < SIDE; j++)
            deepest = max(deepest, depth[j]);
        bits[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = deepest;
    }
}

//! run global=64,2 local=32,1 checks=safe
//! arg plane image=R,SIGNED_INT32,64x64 = 0..4095
//! arg bits = 4*0
//! finding 11: image-bounds: read at (66, 0) is outside image "plane" (64 x 64)
//! note work-item (2, 0) in group (0, 0); 3,968 reads in all
//! note sampler "nearest" has no addressing mode, so this read is undefined: fix the coordinate, or add CLK_ADDRESS_CLAMP

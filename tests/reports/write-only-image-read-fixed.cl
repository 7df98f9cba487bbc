// The kernel of write-only-image-read.cl, put right.
#define SIDE 32
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST;

kernel void k(read_only image2d_t plane, global int *bits)
{
    local int depth[SIDE];
    int t = get_local_id(0), peak = 0;
    int x = get_group_id(0) * SIDE + t, top = get_group_id(1) * SIDE;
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

//! run global=64,2 local=32,1
//! arg plane image=R,SIGNED_INT32,64x64 = 0..4095
//! arg bits = 4*0
//! want bits = 11 11 12 12

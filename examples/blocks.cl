// Finds the largest bit depth in each 32x32 block of an image. It has a mistake, which -D FIXED mends.
#define SIDE 32
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST;

kernel void blocks(read_only image2d_t plane, global int *bits) {
    local int depth[SIDE];
    int t = get_local_id(0), top = get_group_id(1) * SIDE, peak = 0;
#ifdef FIXED
    int x = get_group_id(0) * SIDE + t;
#else
    int x = get_global_id(0) * SIDE + t;
#endif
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

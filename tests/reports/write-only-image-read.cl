// A kernel that finds the bit depth of each block reads from an image declared write_only.
#define SIDE 32
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST;

kernel void k(write_only image2d_t plane, global int *bits)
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

//! error 11: image "plane" is write_only, so it cannot be read; declare it read_only, or pass another image to read from

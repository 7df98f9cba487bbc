// One step of heat flowing through a box. The range covers only the inside, so the walls are never written and no
// cell needs a test for its neighbours.
kernel void heat(global const float *src, global float *dst, int width, int height, float rate) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    int plane = width * height, i = z * plane + y * width + x;
    float around = src[i - 1] + src[i + 1] + src[i - width] + src[i + width] + src[i - plane] + src[i + plane];
    dst[i] = src[i] + rate * (around - 6 * src[i]);

    if (x == get_global_offset(0) && y == get_global_offset(1) && z == get_global_offset(2))
        printf("%u dimensions, from cell (%d, %d, %d)\n", get_work_dim(), x, y, z);
}

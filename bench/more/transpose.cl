// Transposes a matrix directly: rows are read and columns are written.
kernel void transpose(global const float *src, global float *dst, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height)
        dst[x * height + y] = src[y * width + x];
}

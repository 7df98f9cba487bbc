// Finds edges with a 3x3 Laplacian. Launch it with an offset of one pixel and a range two pixels smaller than the
// picture, and every pixel that it visits has all eight neighbours.
kernel void edges(global const uchar *src, global uchar *dst, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    int around = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            around += src[(y + dy) * width + x + dx];
    dst[y * width + x] = convert_uchar_sat(2 * abs(around - 9 * src[y * width + x]));
}

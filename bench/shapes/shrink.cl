// Resizes an RGB image of bytes, with bilinear weights in fixed point, and rows that have a stride.
kernel void shrink(global const uchar *src, int src_step, int src_cols, int src_rows, global uchar *dst, int dst_step,
                   int dst_cols, int dst_rows) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= dst_cols || y >= dst_rows) return;
    int fx = x * src_cols * 128 / dst_cols, fy = y * src_rows * 128 / dst_rows;
    int x0 = fx >> 7, y0 = fy >> 7, x1 = min(x0 + 1, src_cols - 1), y1 = min(y0 + 1, src_rows - 1);
    int u = fx & 127, v = fy & 127;
    int3 a = convert_int3(vload3(x0, src + y0 * src_step)), b = convert_int3(vload3(x1, src + y0 * src_step));
    int3 c = convert_int3(vload3(x0, src + y1 * src_step)), d = convert_int3(vload3(x1, src + y1 * src_step));
    int3 sum = (a * (128 - u) + b * u) * (128 - v) + (c * (128 - u) + d * u) * v;
    vstore3(convert_uchar3_sat((sum + 8192) >> 14), x, dst + y * dst_step);
}

// NV12 to RGB.
kernel void yuv(global const uchar *in, global uchar *out, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1), c = w * h + y / 2 * w + (x & ~1);
    int l = 298 * (in[y * w + x] - 16) + 128, u = in[c] - 128, v = in[c + 1] - 128;
    global uchar *p = out + 3 * (y * w + x);
    p[0] = convert_uchar_sat((l + 409 * v) >> 8);
    p[1] = convert_uchar_sat((l - 100 * u - 208 * v) >> 8);
    p[2] = convert_uchar_sat((l + 516 * u) >> 8);
}

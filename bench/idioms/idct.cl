// Dequantising and inverting an 8x8 block for each work-item, in fixed point.
void pass(int *v, int s, int shift) {
    int a = (v[0] + v[4 * s]) << 12, b = (v[0] - v[4 * s]) << 12, z = (v[2 * s] + v[6 * s]) * 2217,
        c = z + v[2 * s] * 3135, d = z - v[6 * s] * 7568;
    int e = v[s] * 5681 + v[3 * s] * 4816 + v[5 * s] * 3218 + v[7 * s] * 1130,
        f = v[s] * 4816 - v[3 * s] * 1130 - v[5 * s] * 5681 - v[7 * s] * 3218;
    int g = v[s] * 3218 - v[3 * s] * 5681 + v[5 * s] * 1130 + v[7 * s] * 4816,
        h = v[s] * 1130 - v[3 * s] * 3218 + v[5 * s] * 4816 - v[7 * s] * 5681;
    v[0] = (a + c + e) >> shift;
    v[7 * s] = (a + c - e) >> shift;
    v[s] = (b + d + f) >> shift;
    v[6 * s] = (b + d - f) >> shift;
    v[2 * s] = (b - d + g) >> shift;
    v[5 * s] = (b - d - g) >> shift;
    v[3 * s] = (a - c + h) >> shift;
    v[4 * s] = (a - c - h) >> shift;
}
kernel void idct(global const short *in, constant ushort *q, global uchar *out, int wide) {
    int id = get_global_id(0), v[64];
    for (int i = 0; i < 64; i++) v[i] = in[id * 64 + i] * q[i];
    for (int i = 0; i < 8; i++) pass(v + i, 8, 10);
    for (int i = 0; i < 8; i++) pass(v + 8 * i, 1, 17);
    global uchar *p = out + id / wide * wide * 64 + id % wide * 8;
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++) p[y * wide * 8 + x] = clamp(v[y * 8 + x] + 128, 0, 255);
}

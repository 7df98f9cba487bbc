// Blurs a colour picture with an 11x11 filter. Past the edges, the nearest pixel stands in.
#define HALO 5

// A row of Pascal's triangle, which is close to a Gaussian. It adds up to 1024.
constant uint weights[2 * HALO + 1] = {1, 10, 45, 120, 210, 252, 210, 120, 45, 10, 1};

kernel void blur(global const uchar4 *src, global uchar4 *dst, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    uint4 sum = 0;
    for (int dy = -HALO; dy <= HALO; dy++) {
        int row = clamp(y + dy, 0, height - 1) * width;
        for (int dx = -HALO; dx <= HALO; dx++)
            sum += weights[dy + HALO] * weights[dx + HALO] * convert_uint4(src[row + clamp(x + dx, 0, width - 1)]);
    }
    dst[y * width + x] = convert_uchar4((sum + (1 << 19)) >> 20);
}

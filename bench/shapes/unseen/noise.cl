// Terrain from octaves of gradient noise, through a table of permutations.
float corner(global const uchar *order, int x, int y, float u, float v) {
    int h = order[(order[x & 255] + y) & 255];
    return (h & 1 ? u : -u) + (h & 2 ? 2 * v : -2 * v);
}
kernel void noise(global const uchar *order, global float *height, int octaves) {
    float2 p = (float2)(get_global_id(0), get_global_id(1)) / 128;
    float sum = 4, scale = 1;
    for (int o = 0; o < octaves; o++, p *= 2, scale *= 0.5f) {
        int x = (int)p.x, y = (int)p.y;
        float2 f = p - floor(p), s = f * f * f * (f * (f * 6 - 15) + 10);
        sum += scale * mix(mix(corner(order, x, y, f.x, f.y), corner(order, x + 1, y, f.x - 1, f.y), s.x),
                           mix(corner(order, x, y + 1, f.x, f.y - 1),
                               corner(order, x + 1, y + 1, f.x - 1, f.y - 1), s.x), s.y);
    }
    height[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}

// Small triangles drawn into a depth buffer.
kernel void raster(global const float2 *tri, global int *depth) {
    int id = get_global_id(0);
    float2 a = tri[4 * id] * 490, b = a + tri[4 * id + 1] * 20, c = a + tri[4 * id + 2] * 20;
    int2 lo = convert_int2(fmin(a, fmin(b, c))), hi = convert_int2(fmax(a, fmax(b, c)));
    for (int y = lo.y; y <= hi.y; y++)
        for (int x = lo.x; x <= hi.x; x++) {
            float u = (b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x),
                  v = (c.x - b.x) * (y - b.y) - (c.y - b.y) * (x - b.x),
                  w = (a.x - c.x) * (y - c.y) - (a.y - c.y) * (x - c.x);
            if (u >= 0 && v >= 0 && w >= 0) atomic_max(&depth[y * 512 + x], id);
        }
}

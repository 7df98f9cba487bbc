// Volume rendering, with trilinear samples and a table of colours.
float at(global const uchar *g, int3 p) { return g[(p.z * 128 + p.y) * 128 + p.x]; }
kernel void volume(global const uchar *grid, global const float4 *colours, global float4 *picture) {
    int x = get_global_id(0), y = get_global_id(1);
    float3 p = (float3)(20 + x / 3.f, 30 + y / 2.f, 1), step = normalize((float3)(x - 128, y - 64, 700));
    float4 sum = 0;
    while (all(p > 0) && all(p < 126) && sum.w < 0.9f) {
        int3 i = convert_int3(p);
        float3 f = p - floor(p);
        float a = mix(mix(at(grid, i), at(grid, i + (int3)(1, 0, 0)), f.x),
                      mix(at(grid, i + (int3)(0, 1, 0)), at(grid, i + (int3)(1, 1, 0)), f.x), f.y);
        i.z++;
        float b = mix(mix(at(grid, i), at(grid, i + (int3)(1, 0, 0)), f.x),
                      mix(at(grid, i + (int3)(0, 1, 0)), at(grid, i + (int3)(1, 1, 0)), f.x), f.y);
        sum += (1 - sum.w) * 0.12f * colours[(int)mix(a, b, f.z)];
        p += step;
    }
    picture[y * 256 + x] = sum;
}

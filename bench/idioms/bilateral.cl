// A bilateral filter on RGBA bytes.
kernel void bilateral(global const uchar4 *in, global uchar4 *out, int w, int h, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    float4 centre = convert_float4(in[y * w + x]), sum = 0;
    float total = 0;
    for (int j = -radius; j <= radius; j++)
        for (int i = -radius; i <= radius; i++) {
            float4 p = convert_float4(in[clamp(y + j, 0, h - 1) * w + clamp(x + i, 0, w - 1)]), d = p - centre;
            float k = exp(-(i * i + j * j) / 8.0f - dot(d, d) / 19968);
            sum += k * p;
            total += k;
        }
    out[y * w + x] = convert_uchar4_sat_rte(sum / total);
}

// Tints one RGBA picture sepia and lays it over another by its alpha: uchar4 pixels, float4 arithmetic.
kernel void blend(global const uchar4 *top, global const uchar4 *bottom, global uchar4 *dst, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    int i = y * width + x;
    float4 over = convert_float4(top[i]), under = convert_float4(bottom[i]);
    float grey = dot(over.xyz, (float3)(0.299f, 0.587f, 0.114f));
    float4 tinted = (float4)(grey * 1.2f, grey, grey * 0.75f, 255.0f);
    dst[i] = convert_uchar4_sat_rte(mix(under, tinted, over.w / 255.0f));
}

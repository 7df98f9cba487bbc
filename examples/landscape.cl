// Paints landscape.png: a sunset over ridges and a lake, with a sailing boat.

float ridge(float x, int layer) {
    float height = 0, size = 0.055f - 0.008f * layer, pace = 4.1f + 1.3f * layer;
    for (int octave = 0; octave < 5; octave++, size *= 0.48f, pace *= 2.13f)
        height += size * (1 - 2 * fabs(sin(0.5f * pace * x + 2.4f * layer + 1.7f * octave)));
    return 0.41f + 0.062f * layer - height;
}

float3 above_water(float2 p) {
    const float2 sun = (float2)(1.02f, 0.27f);
    float3 colour = mix((float3)(0.13f, 0.15f, 0.40f), (float3)(0.93f, 0.42f, 0.42f), smoothstep(-0.1f, 0.3f, p.y));
    colour = mix(colour, (float3)(1.0f, 0.78f, 0.45f), smoothstep(0.2f, 0.45f, p.y));
    if (distance(p, sun) < 0.085f)
        colour = (float3)(1.0f, 0.96f, 0.80f);
    for (int layer = 0; layer < 4; layer++)
        if (p.y > ridge(p.x, layer))
            colour = mix((float3)(0.72f, 0.38f, 0.48f), (float3)(0.09f, 0.09f, 0.23f), layer / 3.0f);
    return colour;
}

float3 scene(float2 p) {
    const float shore = 0.66f;
    float2 b = p - (float2)(0.42f, 0.87f);
    bool is_sail = b.y < -0.012f && (b.x > 0.004f ? b.x < 0.45f * (b.y + 0.21f) : b.x < -0.002f && -b.x < 0.42f * (b.y + 0.17f));
    if (is_sail)
        return b.x > 0 ? (float3)(1.0f, 0.95f, 0.86f) : (float3)(0.93f, 0.78f, 0.74f);
    if (b.y > 0 && b.y < 0.026f && fabs(b.x - 0.01f) < 0.1f - 1.1f * b.y)
        return (float3)(0.07f, 0.06f, 0.15f);
    if (p.y < shore)
        return above_water(p);
    float depth = p.y - shore, ripple = 0.07f * depth * sin(260 * sqrt(depth) + 2 * sin(90 * depth));
    return mix(above_water((float2)(p.x + ripple, shore - 1.7f * depth)), (float3)(0.16f, 0.24f, 0.48f), 0.3f);
}

kernel void landscape(global uchar4 *dst) {
    int x = get_global_id(0), y = get_global_id(1);
    float3 sum = 0;
    for (int sample = 0; sample < 4; sample++)
        sum += scene((float2)(x + 0.5f * (sample & 1), y + 0.5f * (sample >> 1)) / (float)get_global_size(1));
    dst[y * get_global_size(0) + x] = convert_uchar4_sat_rte(255 * (float4)(sum / 4, 1));
}

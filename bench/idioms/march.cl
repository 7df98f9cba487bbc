// Sphere tracing of a distance field.
float scene(float3 p) {
    float3 q = (float3)(fmod(fabs(p.x), 4) - 2, p.y, fmod(fabs(p.z), 4) - 2), d = fabs(q) - 0.8f;
    float box = length(fmax(d, 0)) + fmin(fmax(d.x, fmax(d.y, d.z)), 0);
    return fmin(fmax(box, 1 - length(q)), p.y + 1 + 0.1f * sin(p.x * 2));
}
kernel void march(global float *shade) {
    int x = get_global_id(0), y = get_global_id(1);
    float3 from = (float3)(0.3f, 1.5f, 0), way = normalize((float3)(x / 192.f - 1, y / 256.f - 0.8f, 1));
    float t = 0;
    for (int i = 0; i < 80 && t < 40; i++) {
        float d = scene(from + t * way);
        if (d < 0.002f) break;
        t += d;
    }
    shade[y * 384 + x] = exp(-0.1f * t);
}

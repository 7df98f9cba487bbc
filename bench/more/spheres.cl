// Casts a ray through each pixel at a list of spheres, with shadows: float3, structs and early exits.
typedef struct {
    float3 origin, direction;
} Ray;

float4 place(float4 seed) { return (float4)(8 * seed.xy - 4, 6 + 4 * seed.z, 0.2f + 0.6f * seed.w); }

bool hits(const Ray *ray, float4 sphere, float *t) {
    float3 to = sphere.xyz - ray->origin;
    float along = dot(to, ray->direction);
    float gap = sphere.w * sphere.w - (dot(to, to) - along * along);
    if (gap < 0)
        return false;
    *t = along - sqrt(gap);
    return *t > 1e-3f;
}

kernel void spheres(constant float4 *seeds, global float *shade, int count, int side) {
    int x = get_global_id(0), y = get_global_id(1);
    Ray ray = {(float3)(0), normalize((float3)((float)x / side - 0.5f, (float)y / side - 0.5f, 1))};
    float nearest = INFINITY, t = 0, light = 0;
    float3 centre = 0;
    for (int s = 0; s < count; s++) {
        float4 sphere = place(seeds[s]);
        if (hits(&ray, sphere, &t) && t < nearest) {
            nearest = t;
            centre = sphere.xyz;
        }
    }
    if (nearest < INFINITY) {
        float3 point = nearest * ray.direction, normal = normalize(point - centre);
        Ray toSun = {point + 0.01f * normal, normalize((float3)(1, -1, -1))};
        light = max(dot(normal, toSun.direction), 0.0f);
        for (int s = 0; s < count && light > 0; s++) {
            if (hits(&toSun, place(seeds[s]), &t))
                light = 0;
        }
        light += 0.1f;
    }
    shade[y * side + x] = light;
}

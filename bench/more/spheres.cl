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
    float nearest = INFINITY, t, light = 0;
    int hit = -1;
    for (int s = 0; s < count; s++) {
        if (hits(&ray, place(seeds[s]), &t) && t < nearest) {
            nearest = t;
            hit = s;
        }
    }
    if (hit >= 0) {
        Ray toSun = {nearest * ray.direction, normalize((float3)(1, -1, -1))};
        float4 sphere = place(seeds[hit]);
        light = max(dot(normalize(toSun.origin - sphere.xyz), toSun.direction), 0.0f);
        for (int s = 0; s < count; s++) {
            if (s != hit && hits(&toSun, place(seeds[s]), &t)) {
                light = 0;
                break;
            }
        }
        light += 0.1f;
    }
    shade[y * side + x] = light;
}

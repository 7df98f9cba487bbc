// The nearest solid leaf along a ray, through a hierarchy of boxes kept as an implicit binary tree, nearer child first.
#define LEVELS 12
typedef struct { float3 from, along, inverse; } Ray;

// Each level halves its parent's cell along the next axis; a node's box is its cell, drawn in by its own margins.
float entry(Ray ray, global const float4 *margins, int node) {
    int level = 31 - clz(node);
    float3 low = 0, side = 1;
    for (int bit = level - 1; bit >= 0; bit--) {
        side.x *= 0.5f;
        if (node >> bit & 1) low.x += side.x;
        low = low.yzx; side = side.yzx;
    }
    for (int turn = level % 3; turn > 0; turn--) { low = low.zxy; side = side.zxy; }
    float4 margin = margins[node] * 0.1f;
    float3 a = (low + side * margin.xyz - ray.from) * ray.inverse;
    float3 b = (low + side * (1 - margin.w) - ray.from) * ray.inverse;
    float3 near = fmin(a, b), far = fmax(a, b);
    float enters = fmax(fmax(near.x, near.y), fmax(near.z, 0.0f));
    return enters <= fmin(fmin(far.x, far.y), far.z) ? enters : INFINITY;
}

kernel void rays(global const float4 *margins, global const float *chance, global int *hit) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    Ray ray;
    ray.from = (float3)(0.31f, 0.43f, -1.0f);
    ray.along = (float3)((x + 0.5f) / width, (y + 0.5f) / get_global_size(1), 0.5f) - ray.from;
    ray.inverse = 1 / ray.along;
    int stack[32], depth = 0, node = 1, found = 0;
    float nearest = INFINITY;
    for (;;) {
        if (node < 1 << LEVELS) {
            float left = entry(ray, margins, 2 * node), right = entry(ray, margins, 2 * node + 1);
            int first = 2 * node + (right < left);
            if (fmin(left, right) < nearest) {
                if (fmax(left, right) < nearest) stack[depth++] = first ^ 1;
                node = first;
                continue;
            }
        } else if (chance[node] < 0.1f) {
            float t = entry(ray, margins, node);
            if (t < nearest) { nearest = t; found = node; }
        }
        if (!depth) break;
        node = stack[--depth];
    }
    hit[y * width + x] = found;
}

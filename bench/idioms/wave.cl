// An eighth-order wave equation step.
#define AT(x, y, z) ((size_t)(z)*n * n + (size_t)(y)*n + (x))
kernel void wave(global const float *p, global float *old, constant float *c, int n) {
    int x = get_global_id(0) + 4, y = get_global_id(1) + 4, z = get_global_id(2) + 4;
    float s = 3 * c[0] * p[AT(x, y, z)];
    for (int r = 1; r <= 4; r++)
        s += c[r] * (p[AT(x - r, y, z)] + p[AT(x + r, y, z)] + p[AT(x, y - r, z)] + p[AT(x, y + r, z)] +
                     p[AT(x, y, z - r)] + p[AT(x, y, z + r)]);
    old[AT(x, y, z)] = 2 * p[AT(x, y, z)] - old[AT(x, y, z)] + 0.01 * s;
}

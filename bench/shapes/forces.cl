// Lennard-Jones forces from each atom's list of neighbours, in a periodic box, as molecular dynamics does it.
kernel void forces(global const float4 *position, global const int *counts, global const int *neighbours,
                   global float4 *force, float cutoff2, int atoms) {
    int i = get_global_id(0);
    if (i >= atoms) return;
    float4 p = position[i], f = 0;
    int count = 48 + counts[i];
    for (int k = 0; k < count; k++) {
        float4 q = position[(i + neighbours[k * atoms + i]) % atoms];
        float3 d = p.xyz - q.xyz;
        d -= rint(d);
        float r2 = dot(d, d) + 0.05f;
        if (r2 < cutoff2) {
            float inverse2 = 1 / r2, inverse6 = inverse2 * inverse2 * inverse2 * 0.01f;
            f.xyz += d * (inverse2 * inverse6 * (2 * inverse6 - 1) * p.w * q.w);
            f.w += inverse6 * (inverse6 - 1);
        }
    }
    force[i] = f;
}

// Particle in cell: moves each particle by the field around it, and deposits its charge in fixed point.
kernel void deposit(global float4 *particles, global const float2 *field, global int *charge, int side, float dt) {
    float4 p = particles[get_global_id(0)];
    float2 at = p.xy * (side - 1), part = at - floor(at);
    int cell = (int)at.y * side + (int)at.x;
    p.zw += dt * mix(mix(field[cell], field[cell + 1], part.x),
                     mix(field[cell + side], field[cell + side + 1], part.x), part.y);
    p.xy += dt * p.zw;
    particles[get_global_id(0)] = p;
    int2 share = convert_int2(part * 64);
    atomic_add(&charge[cell], (64 - share.x) * (64 - share.y));
    atomic_add(&charge[cell + 1], share.x * (64 - share.y));
    atomic_add(&charge[cell + side], (64 - share.x) * share.y);
    atomic_add(&charge[cell + side + 1], share.x * share.y);
}

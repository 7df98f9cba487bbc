// Monte Carlo transport: photons scatter through a slab until they are absorbed or leave it.
typedef struct { ulong state; } Random;
float uniform(Random *r) {
    ulong old = r->state;
    r->state = old * 6364136223846793005UL + 1442695040888963407UL;
    uint bits = rotate((uint)((old >> 18 ^ old) >> 27), (uint)(32 - (old >> 59)));
    return ((bits >> 8) + 1) * 0x1p-24f;
}
kernel void photons(global const ulong *seeds, global uint *fates, int each, float thickness, float albedo) {
    int id = get_global_id(0);
    Random r = {seeds[id]};
    uint tally[3] = {0, 0, 0};
    for (int photon = 0; photon < each; photon++) {
        float depth = 0, heading = 1;
        int fate;
        for (;;) {
            depth -= heading * log(uniform(&r));
            fate = depth < 0 ? 0 : depth > thickness ? 1 : 2;
            if (fate != 2 || uniform(&r) > albedo) break;
            float turn = 2 * uniform(&r) - 1, sines = sqrt(fmax(0.0f, (1 - heading * heading) * (1 - turn * turn)));
            heading = heading * turn + sines * cos(2 * M_PI_F * uniform(&r));
        }
        tally[fate]++;
    }
    for (int i = 0; i < 3; i++) fates[3 * id + i] = tally[i];
}

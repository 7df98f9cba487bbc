// Fourier transforms of 512 points, one for each group, by radix-2 butterflies in local memory.
#define POINTS 512
kernel void fft(global const float2 *in, global float2 *out) {
    local float2 data[2][POINTS];
    int id = get_local_id(0), from = 0;
    size_t base = get_group_id(0) * POINTS;
    for (int i = id; i < POINTS; i += get_local_size(0)) data[0][i] = in[base + i];
    for (int span = 1; span < POINTS; span *= 2, from ^= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = id; i < POINTS / 2; i += get_local_size(0)) {
            int k = i & (span - 1);
            float c, s = sincos(-M_PI_F * k / span, &c);
            float2 a = data[from][i], b = data[from][i + POINTS / 2];
            b = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
            data[from ^ 1][2 * i - k] = a + b;
            data[from ^ 1][2 * i - k + span] = a - b;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = id; i < POINTS; i += get_local_size(0)) out[base + i] = data[from][i];
}

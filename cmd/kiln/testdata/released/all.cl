#include "bias.h"
typedef struct { float gain; int2 shift; short taps[2]; } How;
typedef struct { int id; float mass; } Body;

kernel void all(global const Body *bodies, global const short *cube, global const uchar *grey, global const int *noise,
                global const int *list, global const float *ramp, global float *dst, global int *fresh,
                global int *absent, local float *part, read_only image2d_t picture, sampler_t s, How how, float4 tint,
                int width, float odd) {
    int i = get_global_id(0) - get_global_offset(0);
    part[get_local_id(0)] = ramp[i] * how.gain;
    dst[i] = part[get_local_id(0)] + BIAS;
    fresh[i] = PAIR(i, STEP);
    if (i == 0)
        printf("%d %g %d %d %d %d %d %g %v2hld %d %v4hlg %d %x\n", bodies[1].id, bodies[1].mass, cube[23], grey[1], noise[3],
               list[2], absent == 0, read_imagef(picture, s, (int2)(9, 0)).x, how.shift, how.taps[1], tint, width,
               as_uint(odd));
}

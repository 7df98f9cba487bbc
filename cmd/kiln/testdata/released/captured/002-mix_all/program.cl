
#include "gain.h"
#include "tmp/tmpfn9ffk1z/whole path.h"
#include "../up.h"
typedef struct { char bias; float2 weights; int taps[2]; } How;
kernel void mix_all(global const float *src, global float *dst, global float *same, global int *absent,
                    local float *part, How how, float4 tint, ulong big, float odd) {
    int i = get_global_id(0) - get_global_offset(0);
    part[get_local_id(0)] = src[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    dst[i] = part[7 - get_local_id(0)] * GAIN + how.bias + how.weights.y * how.taps[1] + tint.z + (big >> 60) + STEP;
    same[i] += (absent == 0) + (as_uint(odd) & 0xff);
}
kernel void shift(read_only image2d_t src, write_only image2d_t dst, sampler_t s) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(dst, at, read_imagef(src, s, at + 1));
}

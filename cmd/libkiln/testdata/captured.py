"""Launches with every kind of argument, for "kiln exec --capture". It saves its own results in the given folder."""
import os, sys, tempfile
import numpy as np
import pyopencl as cl

SOURCE = """
#include "gain.h"
#include "HEADERS/whole path.h"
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
"""
context = cl.Context(cl.get_platforms()[0].get_devices())
queue, flags, random = cl.CommandQueue(context), cl.mem_flags, np.random.default_rng(1)
with tempfile.TemporaryDirectory() as headers:
    os.makedirs(os.path.join(headers, "work", "near"))
    for name, text in {"work/near/gain.h": "#define GAIN (ONE + TWO)", "whole path.h": "#define ONE 1",
        "up.h": "#define TWO 2"}.items():
        with open(os.path.join(headers, name), "w") as header:
            header.write(text)
    os.chdir(os.path.join(headers, "work"))
    program = cl.Program(context, SOURCE.replace("HEADERS", headers)).build(["-I", "near", "-DSTEP=2"])
    os.chdir("/")

values = random.random(64, np.float32)
src = cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=values)
dst = cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=random.random(512, np.float32))[1024:1280]  # a sub-buffer
how = np.array((-3, (0.1, 0.7), (4, 5)),
    {"names": ["b", "w", "t"], "formats": ["i1", "2f4", "2i4"], "offsets": [0, 8, 16]})
for source in src, dst:
    target = cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=values)
    program.mix_all(queue, (64,), (8,), source, target, target, None, cl.LocalMemory(32), how,
        np.float32([1, 2, 0.3, 4]),
                    np.uint64(2**64 - 1), np.uint32(0x7FC00042), global_offset=(8,))
cl.enqueue_copy(queue, values, target)
values.tofile(os.path.join(sys.argv[1], "floats.bin"))

bgra = cl.ImageFormat(cl.channel_order.BGRA, cl.channel_type.UNORM_INT8)
pixels = random.integers(0, 256, (4, 8, 4), np.uint8)
padded = cl.Image(context, flags.USE_HOST_PTR, bgra, (6, 4), (32,), pixels)
shifted, result = cl.Image(context, flags.WRITE_ONLY, bgra, (6, 4)), np.zeros((4, 6, 4), np.uint8)
program.shift(queue, (6, 4), None, padded, shifted,
    cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST))
cl.enqueue_copy(queue, result, shifted, origin=(0, 0), region=(6, 4))
result.tofile(os.path.join(sys.argv[1], "pixels.bin"))

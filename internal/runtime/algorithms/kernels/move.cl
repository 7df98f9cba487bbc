#include "common.cl"

#define FOR_EACH(i) for (long i = span * each + lane; i < min(span * each + each, n); i += LANES)

kernel void copy(global T *dst, global const T *src, long n, long each) {
    FOR_EACH(i)
        dst[i] = src[i];
}

// ramp counts from zero in steps.
kernel void ramp(global T *dst, long step, long n, long each) {
    FOR_EACH(i)
        dst[i] = i * step;
}

// gather lays some chunks of src side by side. Each has 1 << shift elements, though the last of src may be short.
kernel void gather(global T *dst, global const T *src, long length, global const uint *chunks, long shift, long n,
                   long each) {
    FOR_EACH(i)
        dst[i] = src[min(((long)chunks[i >> shift] << shift) + (i & (1L << shift) - 1), length - 1)];
}

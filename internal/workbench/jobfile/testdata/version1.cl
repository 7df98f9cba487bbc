typedef struct { float gain; int2 shift; } How;

kernel void scale(global const float *src, global float *dst, global const int *noise, How how) {
    dst[get_global_id(0)] = src[get_global_id(0)] * how.gain + how.shift.x + how.shift.y;
}

kernel void sum(global const float *src, global float *total, int n) {
    for (int i = 0; i < n; i++)
        *total += src[i];
    *total += BIAS;
}

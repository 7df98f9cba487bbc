// Samplers may be arguments or be chosen at run time, and images may be passed to functions.
float at(read_only image2d_t image, sampler_t sampler, float x) { return read_imagef(image, sampler, (float2)(x, 0.5f)).x; }

kernel void k(read_only image2d_t image, sampler_t sampler, global const float *x, global float *out) {
    int i = get_global_id(0);
    out[i] = at(image, sampler, x[i]);
}

// Clamped to the border, nearest.
//! run global=4
//! arg image image=R,FLOAT,4x1 = 10 20 30 40
//! arg sampler = 0x14
//! arg x = -0.1 1.9 3.99 1e30
//! arg out = 4*9
//! want out = 0 20 40 0

// Normalized, repeating, linear.
//! run global=4
//! arg image image=R,FLOAT,4x1 = 10 20 30 40
//! arg sampler = 0x27
//! arg x = 0 0.25 1.125 -0.25
//! arg out = 4*9
//! want out = 25 15 10 35

// No addressing mode.
//! run global=4 checks=safe,all
//! arg image image=R,FLOAT,4x1 = 10 20 30 40
//! arg sampler = 0x10
//! arg x = 0 -0.5 4 nan
//! arg out = 4*9
//! want out = 10 0 0 0
//! finding 2: image-bounds: read at (-1, 0) is outside image "image" (4 x 1)
//! note work-item 1 in group 0; 3 reads in all

// With no checks the read stays within the image.
//! run global=4 checks=off
//! arg image image=R,FLOAT,4x1 = 10 20 30 40
//! arg sampler = 0x10
//! arg x = 0 -1e30 1e30 nan
//! arg out = 4*9
//! want out = 10 10 40 40

// The kernel of read-imagef-on-int-image.cl, put right.
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void k(read_only image2d_t counts, global float *scaled)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float v = read_imagei(counts, nearest, at).x;
    scaled[at.y * 8 + at.x] = 0.5f * v;
}

//! run global=8,4 local=4,4
//! arg counts image=R,SIGNED_INT32,8x4 = 0..31
//! arg scaled = 32*0
//! want scaled = 0 0.5 1 1.5 2 2.5 3 3.5 4 4.5 5 5.5 6 6.5 7 7.5 8 8.5 9 9.5 10 10.5 11 11.5 12 12.5 13 13.5 14 14.5 15
//!   15.5

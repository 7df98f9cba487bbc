// A signed-integer image is read with read_imagef.
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void k(read_only image2d_t counts, global float *scaled)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float v = read_imagef(counts, nearest, at).x;
    scaled[at.y * 8 + at.x] = 0.5f * v;
}

//! run global=8,4 local=4,4 checks=safe
//! arg counts image=R,SIGNED_INT32,8x4 = 0..31
//! arg scaled = 32*0
//! finding 7: image-type: read_imagef cannot read image "counts", whose channel type is CL_SIGNED_INT32
//! note work-item (0, 0) in group (0, 0); 32 reads in all
//! note use read_imagei and convert the values, or give the image another channel type

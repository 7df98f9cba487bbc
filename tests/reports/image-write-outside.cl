// A mirror kernel writes to columns that the narrower output image does not have.
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void k(read_only image2d_t src, write_only image2d_t dst)
{
    int2 from = (int2)(get_global_id(0), get_global_id(1));
    int2 to = (int2)(get_image_width(src) - 1 - from.x, from.y);
    float4 colour = read_imagef(src, nearest, from);
    write_imagef(dst, to, colour);
}

//! run global=12,8 local=4,4 checks=safe
//! arg src image=R,FLOAT,12x8 = 0..95
//! arg dst image=R,FLOAT,10x8 = 80*0
//! finding 9: image-bounds: write at (11, 0) is outside image "dst" (10 x 8)
//! note work-item (0, 0) in group (0, 0); 16 writes in all
//! note a write is never clamped: test the coordinate against the size of this image

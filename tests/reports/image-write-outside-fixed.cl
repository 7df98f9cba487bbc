// The kernel of image-write-outside.cl, put right.
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void k(read_only image2d_t src, write_only image2d_t dst)
{
    int2 from = (int2)(get_global_id(0), get_global_id(1));
    int2 to = (int2)(get_image_width(src) - 1 - from.x, from.y);
    if (to.x >= get_image_width(dst))
        return;
    float4 colour = read_imagef(src, nearest, from);
    write_imagef(dst, to, colour);
}

//! run global=12,8 local=4,4
//! arg src image=R,FLOAT,12x8 = 0..95
//! arg dst image=R,FLOAT,10x8 = 80*0
//! want dst = 11 10 9 8 7 6 5 4 3 2 23 22 21 20 19 18 17 16 15 14 35 34 33 32 31 30 29 28 27 26 47 46 45 44 43 42 41 40
//!   39 38 59 58 57 56 55 54 53 52 51 50 71 70 69 68 67 66 65 64 63 62 83 82 81 80 79 78 77 76 75 74 95 94 93 92 91 90
//!   89 88 87 86

// Every kind of image has its own coordinates. A sampler clamps an array's layer; a read without one does not.
constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t blend = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void k(image1d_t line, image1d_array_t lines, image2d_array_t planes, image3d_t volume, global float *out, int layer) {
    out[0] = read_imagef(line, 2).x;
    out[1] = read_imagef(lines, edge, (int2)(1, 7)).x;
    out[2] = read_imagef(planes, blend, (float4)(1, 0.5f, 0.6f, 0)).x;
    out[3] = read_imagef(volume, blend, (float4)(1, 1, 1, 0)).x;
    out[4] = read_imagef(planes, (int4)(1, 1, layer, 0)).x;
    out[5] = get_image_width(line) * 100 + get_image_array_size(lines) * 10 + get_image_depth(volume);
}

//! run global=1
//! arg line image=R,FLOAT,4 = 1..4
//! arg lines image=R,FLOAT,2x3 = 1..6
//! arg planes image=R,FLOAT,2x2x2 = 1..8
//! arg volume image=R,FLOAT,2x2x2 = 1..8
//! arg out = 6*0
//! arg layer = 1
//! want out = 3 6 5.5 4.5 8 432

//! run global=1
//! arg line image=R,FLOAT,4 = 1..4
//! arg lines image=R,FLOAT,2x3 = 1..6
//! arg planes image=R,FLOAT,2x2x2 = 1..8
//! arg volume image=R,FLOAT,2x2x2 = 1..8
//! arg out = 6*0
//! arg layer = 2
//! finding 10: image-bounds: read at (1, 1, 2) is outside image "planes" (2 x 2 x 2)

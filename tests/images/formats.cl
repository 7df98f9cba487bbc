// Channels are reordered, rounded and saturated on the way from one format to another.
kernel void floats(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), 0);
    write_imagef(to, at, read_imagef(from, at));
}

kernel void ints(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), 0);
    write_imagei(to, at, read_imagei(from, at));
}

//! run floats global=2
//! arg from image=RGBA,FLOAT,2x1 = 0 0.5 1 2 -1 nan 0.1 inf
//! arg to image=BGRA,UNORM_INT8,2x1 = 9
//! want to = 255 128 0 255 26 0 0 255

//! run floats global=2
//! arg from image=RG,FLOAT,2x1 = -2 nan 0.5 1
//! arg to image=ARGB,SNORM_INT8,2x1 = 9
//! want to = 127 -128 0 0 127 64 127 0

//! run floats global=2
//! arg from image=RGB,UNORM_SHORT_565,2x1 = 0xf800 0x07ff
//! arg to image=RGBA,HALF_FLOAT,2x1 = 9
//! want to = 1 0 0 1 0 1 1 1

//! run floats global=2
//! arg from image=LUMINANCE,UNORM_INT16,2x1 = 65535 0x8000
//! arg to image=RGBx,UNORM_INT_101010,2x1 = 9
//! want to = 0x3fffffff 0x20080200

//! run floats global=2
//! arg from image=INTENSITY,SNORM_INT16,2x1 = -32768 32767
//! arg to image=RA,FLOAT,2x1 = 9
//! want to = -1 -1 1 1

//! run ints global=2
//! arg from image=RG,SIGNED_INT16,2x1 = -300 300 -5 5
//! arg to image=RGBA,SIGNED_INT8,2x1 = 9
//! want to = -128 127 0 1 -5 5 0 1

//! run ints global=2
//! arg from image=A,SIGNED_INT32,2x1 = 1 2
//! arg to image=A,FLOAT,2x1 = 9
//! want to = 9 9
//! finding 9: image-type: write_imagei cannot write image "to", whose channel type is CL_FLOAT

// Halves are converted on their way from and to an image, and to printf.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void negate(read_only image2d_t in, write_only image2d_t out) {
    half4 pixel = read_imageh(in, (int2)0);
    write_imageh(out, (int2)0, -pixel);
    printf("%d %v4hg %g\n", 1, pixel, pixel.y);
}

//! run global=1
//! arg in image=RGBA,FLOAT,1x1 = 0.5 -3 2049 0.25
//! arg out image=RGBA,FLOAT,1x1 = 0
//! want out = -0.5 3 -2048 -0.25
//! prints 1 0.5,-3,2048,0.25 -3

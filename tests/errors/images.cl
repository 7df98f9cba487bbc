// Images, samplers and printf.
kernel void k(image2d_t in, write_only image3d_t out, sampler_t s, global char *text, read_only global int *n) {}
kernel void j(image2d_t in, write_only image3d_t out, sampler_t s, global char *text) {
    write_imagef(in, (int2)(0), (float4)(0));
    float4 a = read_imagef(out, s, (int4)(0));
    float4 b = read_imagef(in, s, (int4)(0));
    write_imagei(out, (int4)(0), b);
    int depth = get_image_depth(in);
    b = in[0];
    image2d_t copy;
    printf(text);
    printf("%s", text);
}

//! error 2: read_only is only for images; for a buffer that is only read, write const
//! error 4: image "in" is read_only, so it cannot be written; declare it write_only
//! error 5: image "out" is write_only, so it cannot be read; declare it read_only, or pass another image to read from
//! error 6: no form of read_imagef takes (read_only image2d_t, sampler_t, int4)
//! error 7: argument 3 of write_imagei is float4, but int4 is needed; use convert_int4()
//! error 8: get_image_depth does not apply to image2d_t
//! error 9: an image cannot be indexed; use read_imagef() or write_imagef()
//! error 10: an image can only be a function's parameter
//! error 11: printf's format must be a string literal
//! error 12: %s takes only a string literal; print other text with %c in a loop

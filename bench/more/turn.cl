// Turns an image about its centre, reading between pixels through a linear filter.
constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void turn(read_only image2d_t src, write_only image2d_t dst, float angle) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 centre = 0.5f * (float2)(get_image_width(src), get_image_height(src));
    float2 d = convert_float2(at) + 0.5f - centre;
    float c = cos(angle), s = sin(angle);
    float2 from = centre + (float2)(c * d.x - s * d.y, s * d.x + c * d.y);
    write_imagef(dst, at, read_imagef(src, smooth, from));
}

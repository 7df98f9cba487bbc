// Layer normalisation with a row for each work-item, as it is first written.
kernel void layernorm(global const float *in, global const float *gain, global const float *bias, global float *out,
                      int width) {
    size_t row = get_global_id(0);
    global const float *x = in + row * width;
    float mean = 0, variance = 0;
    for (int i = 0; i < width; i++) mean += x[i];
    mean /= width;
    for (int i = 0; i < width; i++) variance += (x[i] - mean) * (x[i] - mean);
    float scale = rsqrt(variance / width + 1e-5f);
    for (int i = 0; i < width; i++) out[row * width + i] = (x[i] - mean) * scale * gain[i] + bias[i];
}

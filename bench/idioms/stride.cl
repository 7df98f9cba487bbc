// A grid-stride loop.
kernel void stride(global const float *x, global float *y, uint n) {
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        y[i] = 0.5f * x[i] * (1 + tanh(0.8f * (x[i] + 0.04f * x[i] * x[i] * x[i])));
}

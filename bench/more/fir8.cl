// A filter over a signal, vectorised by hand: each work-item makes eight samples with float8.
kernel void fir8(global const float *signal, constant float *weights, global float8 *dst, int taps) {
    int i = get_global_id(0);
    float8 sum = 0;
    for (int t = 0; t < taps; t++)
        sum = mad(vload8(i, signal + t), (float8)(weights[t]), sum);
    dst[i] = sum;
}

// Softmax, with a row for each work-item.
kernel void softmax(global const float *in, global float *out, int n) {
    global const float *x = in + get_global_id(0) * n;
    global float *y = out + get_global_id(0) * n;
    float top = -INFINITY, sum = 0;
    for (int i = 0; i < n; i++) top = fmax(top, x[i]);
    for (int i = 0; i < n; i++) sum += y[i] = exp(x[i] - top);
    for (int i = 0; i < n; i++) y[i] /= sum;
}

// Max pooling over a flat index, as network libraries write it.
kernel void pool(global const float *in, global float *out, int h, int oh, int k, int stride) {
    int i = get_global_id(0), x = i % oh, y = i / oh % oh, c = i / oh / oh;
    int x0 = max(x * stride - 1, 0), y0 = max(y * stride - 1, 0), x1 = min(x * stride - 1 + k, h),
        y1 = min(y * stride - 1 + k, h);
    float top = -FLT_MAX;
    for (int b = y0; b < y1; b++)
        for (int a = x0; a < x1; a++) top = fmax(top, in[(c * h + b) * h + a]);
    out[i] = top;
}

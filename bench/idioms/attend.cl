// Causal attention with a running softmax, a query for each work-item.
#define D 32
kernel void attend(global const float *q, global const float *k, global const float *v, global float *o, int n) {
    int i = get_global_id(0), h = get_global_id(1) * n;
    float acc[D] = {0}, top = -INFINITY, sum = 0;
    for (int j = 0; j <= i; j++) {
        float s = 0;
        for (int d = 0; d < D; d++) s += q[(h + i) * D + d] * k[(h + j) * D + d];
        float next = fmax(top, s), scale = exp(top - next), p = exp(s - next);
        for (int d = 0; d < D; d++) acc[d] = acc[d] * scale + p * v[(h + j) * D + d];
        sum = sum * scale + p;
        top = next;
    }
    for (int d = 0; d < D; d++) o[(h + i) * D + d] = acc[d] / sum;
}

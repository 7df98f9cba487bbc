// A matrix times a vector, with a group for each row.
kernel void rowsum(global const float *m, global const float *x, global float *y, local float *part, int n) {
    size_t row = get_group_id(0), id = get_local_id(0);
    float s = 0;
    for (size_t k = id; k < n; k += get_local_size(0)) s += m[row * n + k] * x[k];
    part[id] = s;
    for (size_t d = get_local_size(0) / 2; d > 0; d /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < d) part[id] += part[id + d];
    }
    if (id == 0) y[row] = part[0];
}

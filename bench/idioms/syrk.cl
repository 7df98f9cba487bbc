// A symmetric update that accumulates in global memory.
kernel void syrk(global float *a, global float *c, float alpha, int n, int m) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < n) {
        c[i * n + j] *= 0.5f;
        for (int k = 0; k < m; k++) c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
    }
}

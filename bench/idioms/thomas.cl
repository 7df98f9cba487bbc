// A tridiagonal system in each row.
kernel void thomas(global const float *lower, global float *right, global float *scratch, int n) {
    int base = get_global_id(0) * n;
    scratch[base] = 0.25f;
    right[base] /= 4;
    for (int i = base + 1; i < base + n; i++) {
        float m = 1 / (4 - lower[i] * scratch[i - 1]);
        scratch[i] = m;
        right[i] = (right[i] - lower[i] * right[i - 1]) * m;
    }
    for (int i = base + n - 2; i >= base; i--) right[i] -= scratch[i] * right[i + 1];
}

// The arrays are shorter than the masks allow for, so lanes that kept them whole would write past their ends.
kernel void sums(global const float *a, global float *out, global const int *count) {
    float p[12], q[12], r[12];
    int n = *count;
    for (int k = 0; k < 12; k++) p[k] = 0, q[k] = 1, r[k] = 2;
    for (int k = 0; k < n; k++) r[k & 31] += a[k], q[k & 31] += 2 * a[k], p[k & 31] -= a[k];
    for (int k = 0; k < n; k++) p[k & 31] += 5 * a[k], r[k & 31] += 2 * a[k], q[k & 31] -= a[k];
    for (int k = 0; k < 12; k++) out[k] = p[k] + 3 * q[k] + 7 * r[k];
}

//! run global=1
//! arg a = 1..12
//! arg out = 12*0
//! arg count = 12
//! want out = 45 73 101 129 157 185 213 241 269 297 325 353

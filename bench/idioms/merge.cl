// Merging two sorted lists: each work-item finds its diagonal, and takes 128 elements.
kernel void merge(global const int *a, global const int *b, global int *c, int n) {
    int d = get_global_id(0) * 128, lo = max(0, d - n), hi = min(d, n);
    while (lo < hi) {
        int m = (lo + hi) / 2;
        if (a[m] <= b[d - 1 - m])
            lo = m + 1;
        else
            hi = m;
    }
    for (int k = 0, i = lo, j = d - lo; k < 128; k++) c[d + k] = j >= n || (i < n && a[i] <= b[j]) ? a[i++] : b[j++];
}

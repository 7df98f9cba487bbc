// Sorts a short list of its own length in place for each work-item, by heapsort.
void sift(global uint *a, int root, int end) {
    uint x = a[root];
    for (int child; (child = 2 * root + 1) < end; root = child) {
        if (child + 1 < end && a[child + 1] > a[child]) child++;
        if (a[child] <= x) break;
        a[root] = a[child];
    }
    a[root] = x;
}
kernel void heap(global uint *lists, global const int *lengths) {
    global uint *a = lists + get_global_id(0) * 48;
    int n = 16 + lengths[get_global_id(0)];
    for (int i = n / 2 - 1; i >= 0; i--) sift(a, i, n);
    while (--n > 0) {
        uint top = a[0];
        a[0] = a[n]; a[n] = top;
        sift(a, 0, n);
    }
}

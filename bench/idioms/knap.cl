// Many knapsacks, each with a private table.
kernel void knap(global const int *w, global const int *val, global int *best, int cap) {
    int id = get_global_id(0), t[128];
    for (int c = 0; c <= cap; c++) t[c] = 0;
    for (int i = 0; i < 24; i++)
        for (int c = cap; c >= w[id * 24 + i]; c--) t[c] = max(t[c], t[c - w[id * 24 + i]] + val[id * 24 + i]);
    best[id] = t[cap];
}

// The 16 nearest points to each query, kept in order by insertion.
kernel void closest(global const float *points, global const float *queries, global int *found, int n) {
    int id = get_global_id(0), who[16];
    float far[16];
    float3 q = vload3(id, queries);
    for (int k = 0; k < 16; k++) {
        far[k] = INFINITY;
        who[k] = -1;
    }
    for (int i = 0; i < n; i++) {
        float3 d = vload3(i, points) - q;
        float r = dot(d, d);
        if (r >= far[15]) continue;
        int k = 15;
        for (; k > 0 && far[k - 1] > r; k--) {
            far[k] = far[k - 1];
            who[k] = who[k - 1];
        }
        far[k] = r;
        who[k] = i;
    }
    for (int k = 0; k < 16; k++) found[id * 16 + k] = who[k];
}

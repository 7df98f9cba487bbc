// The 16 nearest points to each query, kept in order in private arrays by insertion.
#define K 16
kernel void nearest(global const int4 *points, global const int4 *queries, global int *neighbours, int count) {
    int id = get_global_id(0), distance[K], index[K];
    int4 q = queries[id];
    for (int k = 0; k < K; k++) { distance[k] = INT_MAX; index[k] = -1; }
    for (int p = 0; p < count; p++) {
        int4 d = points[p] - q;
        int squared = d.x * d.x + d.y * d.y + d.z * d.z;
        if (squared >= distance[K - 1]) continue;
        int k = K - 1;
        for (; k > 0 && distance[k - 1] > squared; k--) { distance[k] = distance[k - 1]; index[k] = index[k - 1]; }
        distance[k] = squared;
        index[k] = p;
    }
    for (int k = 0; k < K; k++) neighbours[id * K + k] = index[k];
}

// Assigns each point to the nearest of some centres.
kernel void kmeans(global const float *points, global const float *centres, global int *nearest, int count,
                   int features) {
    int point = get_global_id(0), best = 0;
    float least = FLT_MAX;
    for (int c = 0; c < count; c++) {
        float distance = 0;
        for (int f = 0; f < features; f++) {
            float d = points[point * features + f] - centres[c * features + f];
            distance += d * d;
        }
        if (distance < least) { least = distance; best = c; }
    }
    nearest[point] = best;
}

// Sums the predictions of boosted decision trees for each sample.
kernel void forest(global const float *samples, global const uchar *feature, global const float *threshold,
                   global const float *leaf, global float *prediction, int features, int trees, int nodes) {
    size_t id = get_global_id(0);
    float sum = 0;
    for (int tree = 0; tree < trees; tree++) {
        size_t base = (size_t)tree * nodes;
        int node = 0;
        while (2 * node + 2 < nodes && feature[base + node] < features)
            node = 2 * node + (samples[id * features + feature[base + node]] <= threshold[base + node] ? 1 : 2);
        sum += leaf[base + node];
    }
    prediction[id] = sum;
}

// The likeliest path through a hidden Markov model, for each of many sequences.
#define S 24
kernel void viterbi(global const uchar *seen, global const float *move, global const float *emit, global uchar *path,
                    int n) {
    int id = get_global_id(0);
    float score[S], next[S];
    uchar from[64][S];
    for (int s = 0; s < S; s++) score[s] = 0;
    for (int t = 0; t < n; t++) {
        for (int s = 0; s < S; s++) {
            float best = -INFINITY;
            int arg = 0;
            for (int p = 0; p < S; p++) {
                float c = score[p] + move[p * S + s];
                if (c > best) {
                    best = c;
                    arg = p;
                }
            }
            next[s] = best + emit[s * 8 + seen[id * n + t]];
            from[t][s] = arg;
        }
        for (int s = 0; s < S; s++) score[s] = next[s];
    }
    int s = 0;
    for (int p = 1; p < S; p++)
        if (score[p] > score[s]) s = p;
    for (int t = n - 1; t >= 0; t--) {
        path[id * n + t] = s;
        s = from[t][s];
    }
}

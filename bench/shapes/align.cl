// The best local alignment of each read with its window of a genome (Smith-Waterman), a private row at a time.
#define MOST 128
kernel void align(global const uchar *reads, global const uchar *genome, global const int *starts,
                  global const int *trims, global int *scores, int window) {
    int id = get_global_id(0), length = 64 - trims[id], best = 0;
    global const uchar *read = reads + id * 64, *target = genome + starts[id];
    short row[MOST + 1];
    for (int j = 0; j <= length; j++) row[j] = 0;
    for (int i = 0; i < window; i++) {
        uchar base = target[i];
        int diagonal = 0, left = 0;
        for (int j = 1; j <= length; j++) {
            int up = row[j];
            left = max(max(0, diagonal + (read[j - 1] == base ? 2 : -3)), max(up, left) - 2);
            row[j] = left;
            diagonal = up;
            best = max(best, left);
        }
    }
    scores[id] = best;
}

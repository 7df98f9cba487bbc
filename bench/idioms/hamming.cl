// The nearest 256-bit descriptor, by Hamming distance.
kernel void hamming(global const ulong *a, global const ulong *b, global int *best, int n) {
    int id = get_global_id(0), least = 999, who = 0;
    for (int j = 0; j < n; j++) {
        int d = 0;
        for (int k = 0; k < 4; k++) d += popcount(a[id * 4 + k] ^ b[j * 4 + k]);
        if (d < least) {
            least = d;
            who = j;
        }
    }
    best[id] = who;
}

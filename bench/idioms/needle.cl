// Needleman-Wunsch on tiles, along their anti-diagonals.
kernel void needle(global const int *ref, global int *score, int cols, int penalty) {
    local int t[17][17], r[16][16];
    int x = get_local_id(0), base = get_group_id(0) * 16;
    for (int rep = 0; rep < 8; rep++) {
        for (int y = 0; y < 16; y++) r[y][x] = ref[(y + 1) * cols + base + x + 1];
        t[x + 1][0] = ref[(x + 1) * cols + base];
        t[0][x + 1] = ref[base + x + 1];
        if (x == 0) t[0][0] = rep;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int m = 0; m < 31; m++) {
            int i = m - x + 1, j = x + 1;
            if (i >= 1 && i <= 16)
                t[i][j] = max(t[i - 1][j - 1] + r[i - 1][j - 1], max(t[i][j - 1], t[i - 1][j]) - penalty);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        for (int y = 0; y < 16; y++) score[(y + 1) * cols + base + x + 1] = t[y + 1][x + 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

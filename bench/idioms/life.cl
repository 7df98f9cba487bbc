// A generation of the game of life on a torus.
kernel void life(global const uchar *old, global uchar *new, int n) {
    int x = get_global_id(0), y = get_global_id(1), around = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++)
            if (i || j) around += old[(y + j + n) % n * n + (x + i + n) % n];
    new[y * n + x] = around == 3 || (around == 2 && old[y * n + x]);
}

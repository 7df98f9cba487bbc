// 5x5 median filter by insertion sort, in a private array whose indices differ from one work-item to the next.
kernel void median(global const uchar *src, global uchar *dst, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    uchar window[25];
    int count = 0;
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            uchar value = src[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
            int j = count++;
            while (j > 0 && window[j - 1] > value) {
                window[j] = window[j - 1];
                j--;
            }
            window[j] = value;
        }
    }
    dst[y * width + x] = window[12];
}

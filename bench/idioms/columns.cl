// Error diffusion down each column, with a private histogram.
kernel void columns(global const uchar *in, global uchar *out, int w, int h) {
    int x = get_global_id(0), err = 0;
    ushort hist[64] = {0};
    for (int y = 0; y < h; y++) hist[in[y * w + x] >> 2]++;
    int cut = 0;
    for (int seen = 0; seen < h / 2; cut++) seen += hist[cut];
    for (int y = 0; y < h; y++) {
        int v = in[y * w + x] + err, o = v > cut * 4 ? 255 : 0;
        err = (v - o) * 7 / 16;
        out[y * w + x] = o;
    }
}

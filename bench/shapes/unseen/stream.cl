// A stream cipher with a private permutation of bytes (RC4), keyed for each work-item.
kernel void stream(global const uchar *keys, global uint *check, int bytes) {
    uchar s[256], j = 0, i = 0;
    size_t id = get_global_id(0);
    for (int k = 0; k < 256; k++) s[k] = k;
    for (int k = 0; k < 256; k++) {
        uchar t = s[k];
        j += t + keys[id * 16 + k % 16];
        s[k] = s[j]; s[j] = t;
    }
    uint sum = 0;
    j = 0;
    for (int k = 0; k < bytes; k++) {
        uchar t = s[++i];
        j += t;
        s[i] = s[j]; s[j] = t;
        sum = sum * 33 + s[(uchar)(s[i] + t)];
    }
    check[id] = sum;
}

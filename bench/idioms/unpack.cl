// Decompression of blocks of literals and back references.
kernel void unpack(global const uchar *packed, global uchar *plain) {
    global const uchar *in = packed + get_global_id(0) * 1024;
    global uchar *out = plain + get_global_id(0) * 1024;
    int i = 0, o = 0;
    while (i < 1000 && o < 980) {
        int token = in[i++];
        for (int n = token >> 4; n > 0; n--) out[o++] = in[i++];
        int back = in[i++] + 1;
        if (back <= o)
            for (int n = (token & 15) + 4; n > 0; n--, o++) out[o] = out[o - back];
    }
}

// A 3x3 convolution layer on bytes, with channels last and an output channel for each work-item.
kernel void layer(global const char *in, global const char *weights, global char *out, int side, int channels) {
    int o = get_global_id(0), x = get_global_id(1), y = get_global_id(2), sum = 0;
    for (int v = max(y - 1, 0); v <= min(y + 1, side - 1); v++)
        for (int u = max(x - 1, 0); u <= min(x + 1, side - 1); u++)
            for (int c = 0; c < channels; c++)
                sum += in[(v * side + u) * channels + c] *
                       weights[((o * 3 + v - y + 1) * 3 + u - x + 1) * channels + c];
    out[(y * side + x) * get_global_size(0) + o] = clamp(sum >> 11, 0, 127);
}

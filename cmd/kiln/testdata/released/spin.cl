kernel void spin(global const uchar *src, global uchar *dst) {
    volatile uchar value = src[get_global_id(0)];
    for (int i = 0; i < WAIT; i++)
        value = value;
    dst[get_global_id(0)] = value + 1;
}

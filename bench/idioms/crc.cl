// The CRC of messages of uneven length, a byte at a time.
kernel void crc(global const uchar *text, global const int *lengths, constant uint *table, global uint *sums) {
    int id = get_global_id(0);
    global const uchar *p = text + id * 512;
    uint c = ~0u;
    for (int i = 0; i < lengths[id]; i++) c = table[(c ^ p[i]) & 255] ^ (c >> 8);
    sums[id] = ~c;
}

// The ChaCha20 stream cipher, with its rows in vector types.
void quarter(uint4 *a, uint4 *b, uint4 *c, uint4 *d) {
    *a += *b;
    *d = rotate(*d ^ *a, 16);
    *c += *d;
    *b = rotate(*b ^ *c, 12);
    *a += *b;
    *d = rotate(*d ^ *a, 8);
    *c += *d;
    *b = rotate(*b ^ *c, 7);
}
kernel void chacha(global uint4 *data, constant uint4 *key) {
    uint id = get_global_id(0);
    uint4 s[4] = {(uint4)(0x61707865, 0x3320646e, 0x79622d32, 0x6b206574), key[0], key[1], (uint4)(id, 0, 0, 0)};
    uint4 a = s[0], b = s[1], c = s[2], d = s[3];
    for (int i = 0; i < 10; i++) {
        quarter(&a, &b, &c, &d);
        b = b.yzwx;
        c = c.zwxy;
        d = d.wxyz;
        quarter(&a, &b, &c, &d);
        b = b.wxyz;
        c = c.zwxy;
        d = d.yzwx;
    }
    data[4 * id] ^= a + s[0];
    data[4 * id + 1] ^= b + s[1];
    data[4 * id + 2] ^= c + s[2];
    data[4 * id + 3] ^= d + s[3];
}

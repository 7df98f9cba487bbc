// The Keccak permutation, written with loops and tables.
constant int turns[24] = {1, 3, 6, 10, 15, 21, 28, 36, 45, 55, 2, 14, 27, 41, 56, 8, 25, 43, 62, 18, 39, 61, 20, 44};
constant int places[24] = {10, 7, 11, 17, 18, 3, 5, 16, 8, 21, 24, 4, 15, 23, 19, 13, 12, 2, 20, 14, 22, 9, 6, 1};
kernel void sponge(global const ulong *in, constant ulong *rc, global ulong *out) {
    size_t id = get_global_id(0);
    ulong s[25] = {0}, c[5];
    for (int i = 0; i < 4; i++) s[i] = in[4 * id + i];
    for (int round = 0; round < 24; round++) {
        for (int x = 0; x < 5; x++) c[x] = s[x] ^ s[x + 5] ^ s[x + 10] ^ s[x + 15] ^ s[x + 20];
        for (int x = 0; x < 5; x++)
            for (int y = 0; y < 25; y += 5) s[y + x] ^= c[(x + 4) % 5] ^ rotate(c[(x + 1) % 5], 1ul);
        ulong t = s[1];
        for (int i = 0; i < 24; i++) {
            ulong u = s[places[i]];
            s[places[i]] = rotate(t, (ulong)turns[i]);
            t = u;
        }
        for (int y = 0; y < 25; y += 5) {
            for (int x = 0; x < 5; x++) c[x] = s[y + x];
            for (int x = 0; x < 5; x++) s[y + x] ^= ~c[(x + 1) % 5] & c[(x + 2) % 5];
        }
        s[0] ^= rc[round];
    }
    for (int i = 0; i < 4; i++) out[4 * id + i] = s[i];
}

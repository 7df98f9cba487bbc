// A block cipher with AES's structure in counter mode: four tables of words, looked up by each byte of the state.
#define COLUMN(a, b, c, d) (t[a >> 24] ^ t[256 + (b >> 16 & 255)] ^ t[512 + (c >> 8 & 255)] ^ t[768 + (d & 255)])
kernel void cipher(global const uint *t, constant uint *keys, global const uint4 *plain, global uint4 *secret,
                   int rounds) {
    uint id = get_global_id(0);
    uint4 s = (uint4)(1, 2, 3, id) ^ vload4(0, keys);
    for (int r = 1; r <= rounds; r++)
        s = (uint4)(COLUMN(s.x, s.y, s.z, s.w), COLUMN(s.y, s.z, s.w, s.x), COLUMN(s.z, s.w, s.x, s.y),
                    COLUMN(s.w, s.x, s.y, s.z)) ^ vload4(r, keys);
    secret[id] = plain[id] ^ s;
}

// Rows of different lengths, some empty. The last runs past the end of the text.
kernel void ragged(global const uchar *text, global const int *lengths, global uint *hashes) {
    int id = get_global_id(0);
    uint h = 0;
    for (int i = 0; i < lengths[id]; i++) h = (h * 33) ^ text[id * 12 + i];
    hashes[id] = h;
}

// Each element depends on the one before, and then on the one after.
kernel void sweeps(global int *rows, global int *digest, int n) {
    int base = get_global_id(0) * n, sum = 0;
    for (int i = base + 1; i < base + n; i++) rows[i] ^= rows[i - 1] >> 1;
    for (int i = base + n - 2; i >= base; i--) rows[i] -= 5 * rows[i + 1];
    for (int i = base; i < base + n; i++) sum = sum * 3 + rows[i];
    digest[get_global_id(0)] = sum;
}

//! run ragged global=17
//! arg text count=204 = 1..23
//! arg lengths = 12 0 1 2 3 4 5 7 8 9 11 12 12 6 0 10 14
//! arg hashes = 17*0
//! want hashes = 4207919244 0 2 449 3394 555932 4642184 2917272375 104263176 2655450163 1327802097 1401058534
//!   2738006420 729721970 0 289115815 3719668124
//! finding 5: out-of-bounds: read at index 204

//! run sweeps global=17
//! arg rows count=1190 = 1..23
//! arg digest = 17*0
//! arg n = 70
//! want digest = 780353651 -1468763024 805454741 1763343330 574044576 736767622 -289284048 1305069273 392826541
//!   -1244260028 -901101474 37537211 -830641344 1850021075 -1547630392 153914014 -428392917

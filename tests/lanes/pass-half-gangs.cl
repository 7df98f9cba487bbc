// Each work-item has more 64-bit values than there are registers. The last reads outside its input.
kernel void stir(global const ulong *seed, global ulong *digest) {
    ulong x = seed[get_global_id(0) + 1], s[24], t[24], sum = 0;
    for (int k = 0; k < 24; k++) s[k] = x * (k + 1) + k;
    for (int r = 0; r < 50; r++) {
        for (int k = 0; k < 24; k++) t[k] = rotate(s[k], k + 1ul) ^ (s[(k + 1) % 24] + r);
        for (int k = 0; k < 24; k++) s[k] = t[k];
    }
    for (int k = 0; k < 24; k++) sum += s[k];
    digest[get_global_id(0)] = sum;
}

//! run global=7
//! arg seed = 0..6
//! arg digest = 7*0
//! want digest = 16321990568453419117 10808417253234067753 4241117894812740764 16888225007880570089
//!   14708000215051053736 2001176812071512680 12006222234144495814
//! finding 3: out-of-bounds: read at index 7

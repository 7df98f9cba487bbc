// Each work-item rewrites and looks up a large private table. One leaves early, and one reads outside its input.
kernel void churn(global const uint *seed, global uint *digest) {
    uint id = get_global_id(0), box[1024];
    if (id == 6) return;
    uint x = seed[id == 0 ? 7 : id];
    for (int i = 0; i < 1024; i++) box[i] = i * 2654435761u + id;
    for (int r = 0; r < 300; r++) {
        x = (box[x & 1023] ^ box[x >> 22]) + r;
        box[x >> 8 & 1023] = x;
    }
    digest[id] = x;
}

//! run global=7
//! arg seed = 0..6
//! arg digest = 7*0
//! want digest = 2650107346 2649338146 151660568 388686240 1809077645 3567397927 0
//! finding 5: out-of-bounds: read at index 7

// The loop's few trips are known only from its break, after which its last iteration has still done its work.
kernel void k(global int *out, global const int *n) {
    int id = get_global_id(0), end = *n;
    for (int i = id; i < end; i++) {
        out[4 * id + i] = i + 1;
        if (i >= 3) break;
    }
}

//! run global=2
//! arg out = 8*0
//! arg n = 100
//! want out = 1 2 3 4 0 2 3 4

// A timeout names the loop that does not end, though nearly all the time goes in the one inside it.
kernel void k(global int *out, uint last, int step) {
    int h = get_global_id(0);
    for (uint i = 7; i >= last; i--)
        for (int j = 0; j < 100 + (h & 7); j += step)
            h = h * 3 + j;
    out[get_global_id(0)] = h;
}

//! run global=8 local=8 timeout=20ms
//! arg out = 8*0
//! arg last = 0
//! arg step = 1
//! finding 4: timeout

//! run global=8 local=8 timeout=20ms
//! arg out = 8*0
//! arg last = 0
//! arg step = 0
//! finding 5: timeout

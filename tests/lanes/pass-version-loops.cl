// Each work-item tests its walk against a length that it has loaded. Some stay inside, and some leave at either end.
kernel void walk(global const ulong *lengths, global const int *starts, global int *out, int steps) {
    int i = get_global_id(0), total = 0;
    ulong length = lengths[i];
    long start = starts[i];
    for (int k = 0; k < steps; k++) {
        if (__builtin_expect((ulong)(start + k) < length, 1)) total += k;
        else total += 10000;
    }
    out[i] = total;
}

//! run global=8
//! arg lengths = 100 99 101 100 0 18446744073709551615 18446744073709551615 200
//! arg starts = 0 0 1 -1 0 -50 5 100
//! arg out = 8*0
//! arg steps = 100
//! want out = 4950 14851 4950 14950 1000000 14901 4950 4950

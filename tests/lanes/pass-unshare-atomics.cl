// A compare-and-swap in local memory, in a nest of loops, has one work-item run at a time. One update is out of bounds.
kernel void bins(global const int *data, global int *out) {
    local int bins[4];
    int id = get_local_id(0);
    if (id < 4) bins[id] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = id; i < data[0]; i += get_local_size(0)) {
        int bin = data[i] % 3, seen = atomic_or(&bins[bin], 0), guess;
        do { guess = seen; seen = atomic_cmpxchg(&bins[bin], guess, guess * 3); } while (seen != guess);
        atomic_max(&bins[i == 5 ? 4 : 3], data[i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < 4) out[id] = bins[id];
}

//! run global=8 local=8
//! arg data = 20..39
//! arg out = 4*0
//! want out = 2187 729 2187 39
//! finding 10: out-of-bounds

// An atomic addition to a float outside its buffer reads zero, is dropped, and takes one iteration.
kernel void add(volatile global int *bins, global float *olds) {
    int i = get_global_id(0), old;
    do old = bins[i];
    while (atomic_cmpxchg(bins + i, old, as_int(as_float(old) + 1)) != old);
    olds[i] = as_float(old);
}

//! run global=3
//! arg bins = 0x3f800000 0
//! arg olds = 3*7
//! want bins = 0x40000000 0x3f800000
//! want olds = 1 0 0
//! finding 4: out-of-bounds: read at index 2 is outside buffer "bins" (2 elements)
//! finding 5: out-of-bounds: write at index 2 is outside buffer "bins" (2 elements)

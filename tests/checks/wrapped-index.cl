// An index that is far below zero has probably wrapped.
kernel void k(global int *out, int row, int pitch) {
    out[row * pitch] = 1;
}

//! run global=1
//! arg out = 4*0
//! arg row = 50000
//! arg pitch = 50000
//! finding 3: out-of-bounds: write at index -1794967296
//! note the index has probably wrapped in 32 bits, from 2500000000 or more

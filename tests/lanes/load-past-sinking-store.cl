// The two stores to a become one, at the second. The last load must not join the one between them.
kernel void k(global const short *in, global short *a, global short *b) {
    uint i = get_global_id(0);
    a[i * 4 + 2] = in[i * 4 + 3];
    a[i * 4 + 3] = a[i * 4 + 1];
    b[i * 4 + 2] = a[i * 4 + 2];
}

//! run global=2
//! arg in = 1..8
//! arg a = 11..18
//! arg b = 8*0
//! want a = 11 12 4 12 15 16 8 16
//! want b = 0 0 4 0 0 0 8 0

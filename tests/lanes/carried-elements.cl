// An element is carried through two loops, of which the inner may not run. Another may be written by a second name.
kernel void carried(global const int *values, global int *out, int n) {
    int i = get_global_id(0);
    global int *own = out + 4 * i;
    #pragma unroll 1
    for (int round = 0; round < 3; round++) {
        #pragma unroll 1
        for (int k = 0; k < round + i % 2; k++) own[0] = own[0] * 3 + values[k];
        own[1] += own[0];
    }
    #pragma unroll 1
    for (int k = 0; k < n; k++) {
        own[2] += values[k];
        own[2 + (values[k] & 1)] *= 2;
    }
}

//! run global=9
//! arg values = 3 1 4 1 5 9 2
//! arg out = 36*1
//! arg n = 7
//! want out count=36 = 64 72 70 32 1762 1833 70 32

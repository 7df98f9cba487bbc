// A GPU starts loads before branches and divisions, but not before a store that may be to the same place.
kernel void k(global float *x, int i) {
    if (x[0] > 0) x[i] = 8;
    x[2] = x[1] / x[0];
    x[3] = x[4] / x[2];
}

//! run global=1
//! arg x = 2 4 1 0 12
//! arg i = 1
//! want x = 2 8 4 3 12

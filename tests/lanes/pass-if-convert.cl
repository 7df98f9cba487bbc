// A branch around a little arithmetic becomes a selection.
kernel void collatz(global int *data) {
    int i = get_global_id(0), n = data[i];
    if (n & 1) n = 3 * n + 1;
    else n >>= 1;
    data[i] = n;
}

//! run global=16
//! arg data = 0..15
//! want data = 0 4 1 10 2 16 3 22 4 28 5 34 6 40 7 46

// A short loop of constant length goes away.
kernel void digits(global int *data) {
    int i = get_global_id(0), n = data[i];
    for (int k = 1; k < 4; k++) n = 10 * n + k;
    data[i] = n;
}

//! run global=16
//! arg data = 0..15
//! want data = 123 1123 2123 3123 4123 5123 6123 7123 8123 9123 10123 11123 12123 13123 14123 15123

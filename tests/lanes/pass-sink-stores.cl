// Every arm ends with stores to the same two places, except for the work-items that store nothing.
kernel void classify(global const int *values, global char *signs, global int *sizes) {
    int i = get_global_id(0), x = values[i];
    if (x == 7) return;
    if (x < 0) {
        signs[i] = -1;
        sizes[i] = -x;
    } else if (x > 0) {
        signs[i] = 1;
        sizes[i] = 100 / x;
    } else {
        signs[i] = 0;
        sizes[i] = 0;
    }
}

//! run global=6
//! arg values = -4 0 7 5 -1 50
//! arg signs = 6*9
//! arg sizes = 6*9
//! want signs = -1 0 9 1 -1 1
//! want sizes = 4 0 9 20 1 2

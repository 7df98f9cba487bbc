// Each work-item walks along a row of its own length.
kernel void rows(global const int *starts, global const int *values, global int *sums) {
    int row = get_global_id(0), sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k];
    sums[row] = sum;
}

//! run global=8
//! arg starts = 0 3 3 4 9 11 11 12 20
//! arg values = 3 1 4 1 5 9 2 6 5 3 5 8 9 7 9 3 2 3 8 4
//! arg sums = 8*0
//! want sums = 8 0 1 27 8 0 8 45

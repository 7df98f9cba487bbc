// Rows that are empty, longer than one strip, left early, walked backwards, and partly outside their buffer.
kernel void rows(global const int *starts, global const int *values, global int *sums) {
    int row = get_global_id(0), sum = 0, k;
    for (k = starts[row]; k < starts[row + 1]; k++) {
        sum += values[k];
        if (sum == 7) break;
    }
    uint back = 0;
    for (uint j = starts[row + 1], end = max(starts[row], 0); j > end + 1; j -= 2)
        back += values[j - 1];
    sums[3 * row] = sum, sums[3 * row + 1] = k, sums[3 * row + 2] = back;
}

//! run global=5
//! arg starts = 0 0 3 9 9001 9001
//! arg values count=9001 = 1 2
//! arg sums = 15*0
//! want sums = 0 0 0  4 3 1  9 9 3  13488 9001 4496  0 9001 0

//! run global=2
//! arg starts = -2 3 8
//! arg values = 10 20 30 40 50 60 70
//! arg sums = 6*0
//! want sums = 60 3 30  220 8 60
//! finding 5: out-of-bounds: read at index -2 is outside buffer "values" (7 elements)
//! finding 10: out-of-bounds: read at index 7 is outside buffer "values" (7 elements)

// Once its loops are unrolled, the array is four variables.
kernel void powers(global int *data) {
    int i = get_global_id(0), power[4], total = 0;
    power[0] = data[i];
    for (int k = 1; k < 4; k++) power[k] = power[k - 1] * data[i];
    for (int k = 0; k < 4; k++) total += power[3 - k];
    data[i] = total;
}

//! run global=16
//! arg data = 0..15
//! want data = 0 4 30 120 340 780 1554 2800 4680 7380 11110 16104 22620 30940 41370 54240

// The test and the mask prove that both accesses are inside.
kernel void look_up(global const int *table, global int *data, int count) {
    int i = get_global_id(0);
    if (i < count) data[i] = table[data[i] & 3];
}

//! run global=16
//! arg table = 5 6 7 8
//! arg data = 0..12
//! arg count = 13
//! want data = 5 6 7 8 5 6 7 8 5 6 7 8 5

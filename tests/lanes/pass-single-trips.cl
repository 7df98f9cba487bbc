// With 8 work-items, the first two loops cannot repeat. Work-item 0 repeats the third.
kernel void strides(global int *data) {
    for (size_t i = get_global_id(0); i < 6; i += get_global_size(0)) data[i] += 1;
    int j = get_global_id(0);
    do data[j] += 20; while ((j += 8) < 8);
    for (size_t i = get_global_id(0); i < 9; i += get_global_size(0)) data[i] += 300;
}

//! run global=8
//! arg data = 10*0
//! want data = 321 321 321 321 321 321 320 320 300 0

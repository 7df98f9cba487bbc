// A finding counts every fault, and names the lowest work-item by groups, which need not be the first by rows.
kernel void k(global int *a) {
    int x = get_global_id(0), y = get_global_id(1);
    for (int i = 0; i < 3; i++)
        if (x >= 12 || y == 3 && x > i) a[1 + x] = i;
}

//! run global=64,8 local=4,4
//! arg a = 0
//! finding 5: out-of-bounds: write at index 2
//! note work-item (1, 3) in group (0, 0); 1,278 writes in all

// An endless loop that two tests lead to, with too much between them to be joined.
kernel void trap(global const int *a, global int *out) {
    int i = get_global_id(0);
    if (a[i] == 7 || a[i + 1] == 9)
        for (;;) {}
    out[i] = a[i] + 1;
}

//! run global=3
//! arg a = 1 2 3 4
//! arg out = 3*0
//! want out = 2 3 4

//! run global=3 timeout=50ms
//! arg a = 1 2 3 9
//! arg out = 3*0
//! finding 5: timeout

// A loop that would go on faulting for ever is stopped.
kernel void k(global int *a) {
    long i = get_global_id(0) + 1;
    while (a[i] != 7) i++;
}

//! run global=8
//! arg a = 0
//! finding 4: out-of-bounds: read at index 1
//! fails the launch was stopped after a million faults

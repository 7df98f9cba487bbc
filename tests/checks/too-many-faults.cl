// A launch that would go on faulting for ever is stopped.
kernel void k(global int *a) {
    for (int i = 1; a[i] == 0; i = i % 100 + 1) {}
}

//! run global=8
//! arg a = 0
//! finding 3: out-of-bounds: read at index 1
//! fails the launch was stopped after a million faults

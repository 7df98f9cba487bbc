// A lone work-item's loop, whose length is no multiple of the lanes, with a sum, a greatest value and an output.
kernel void totals(global const int *values, global int *doubled, global long *found, int n) {
    long sum = 1000;
    int most = -1;
    for (int i = 0; i < n; i++) {
        sum += values[i];
        most = max(most, values[i]);
        doubled[i] = 2 * values[i];
    }
    found[0] = sum, found[1] = most;
    printf("once\n");
}

// Too few work-items to fill the lanes of two threads.
kernel void chunks(global const int *values, global int *counts, int n) {
    int count = 0;
    for (int i = 0; i < n; i++)
        if (values[get_global_id(0) * n + i] > 1) count++;
    counts[get_global_id(0)] = count;
}

//! run totals global=1
//! arg values count=30003 = 1 9 2
//! arg doubled count=30003 = 0
//! arg found = 0 0
//! arg n = 30003
//! want doubled count=30003 = 2 18 4
//! want found = 121012 9
//! prints once

//! run totals global=1
//! arg values count=30000 = 1 9 2
//! arg doubled count=30003 = 0
//! arg found = 0 0
//! arg n = 30003
//! want found = 121000 9
//! prints once
//! finding 6: out-of-bounds: read at index 30000
//! finding 7: out-of-bounds: read at index 30000
//! finding 8: out-of-bounds: read at index 30000

//! run chunks global=5
//! arg values count=150005 = 1 9 2
//! arg counts = 5*0
//! arg n = 30001
//! want counts = 20000 20001 20001 20000 20001

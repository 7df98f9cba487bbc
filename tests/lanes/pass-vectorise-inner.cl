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

// Sixteen sums take the terms in turn, from any of them on.
kernel void partials(global const float *terms, global float *sums, int first, int n) {
    float part[16] = {0};
    for (int i = 0; i < n; i++) part[(first + i) & 15] += terms[i];
    for (int i = 0; i < 16; i++) sums[i] = part[i];
}

// Two walks through one buffer, which may or may not overlap.
kernel void shifted(global int *data, int to, int from, int n) {
    for (int i = 0; i < n; i++) data[to + i] = data[from + i] + 1;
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

//! run partials global=1
//! arg terms count=1003 = 1 9 2
//! arg sums = 16*0
//! arg first = 0
//! arg n = 1003
//! want sums = 252 252 252 252 252 252 252 252 252 252 252 243 250 251 243 250

//! run partials global=1
//! arg terms count=1003 = 1 9 2
//! arg sums = 16*0
//! arg first = 3
//! arg n = 1003
//! want sums = 251 243 250 252 252 252 252 252 252 252 252 252 252 252 243 250

//! run shifted global=1
//! arg data = 200*0
//! arg to = 0
//! arg from = 0
//! arg n = 100
//! want data = 100*1 100*0

//! run shifted global=1
//! arg data = 200*0
//! arg to = 100
//! arg from = 0
//! arg n = 100
//! want data = 100*0 100*1

//! run shifted global=1
//! arg data = 200*0
//! arg to = 5
//! arg from = 0
//! arg n = 100
//! want data = 5*0 5*1 5*2 5*3 5*4 5*5 5*6 5*7 5*8 5*9 5*10 5*11 5*12 5*13 5*14 5*15 5*16 5*17 5*18 5*19 5*20 95*0

//! run shifted global=1
//! arg data = 200*0
//! arg to = 0
//! arg from = 3
//! arg n = 100
//! want data = 100*1 100*0

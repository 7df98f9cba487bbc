// Loops that are tested at the bottom, with values that leave them, a second way out, and one that must run once.
kernel void sums(global const int *data, global int *out) {
    int n = get_global_id(0) - 1, i = 0, sum = 0, last = -1;
    if (0 < n) do { last = data[i] * 2; if (last > 20) break; sum += last; } while (++i < n);
    int j = 0;
    do sum += 100 * data[j]; while (++j < n);
    for (int k = -1; ++k < n;) sum += 10000;
    out[n + 1] = sum + last + i + j;
}

//! run global=14
//! arg data = 1..12
//! arg out = 14*0
//! want out = 100 100 10106 20314 30624 41036 51550 62166 72884 83704 94626 105650 116753 127954

// Counts Collatz steps, launched with one work-item to a group, as tutorials often do.
kernel void collatz(global int *steps) {
    int i = get_global_id(0), count = 0;
    ulong n = i + 1;
    while (n != 1) {
        n = n % 2 ? 3 * n + 1 : n / 2;
        count++;
    }
    steps[i] = count;
}

// Counted loops that never end, since the counter wraps instead of passing its bound.
kernel void past_the_top(global const uint *a, global uint *out) {
    uint sum = 0, last = a[1];
    for (uint i = a[0]; i <= last; i++)
        sum += a[i & 1];
    *out = sum;
}

kernel void over_zero(global const uint *a, global uint *out) {
    uint sum = 0;
    for (uint i = a[0]; i > 0; i -= 2)
        sum += a[(i >> 1) & 1];
    *out = sum;
}

//! run past_the_top global=1 timeout=50ms
//! arg a = 4294967280 4294967295
//! arg out = 0
//! finding 4: timeout

//! run over_zero global=1 timeout=50ms
//! arg a = 9 1
//! arg out = 0
//! finding 11: timeout

//! run over_zero global=1
//! arg a = 10 1
//! arg out = 0
//! want out = 23

// Three ways to add to a float atomically, and a loop that only looks like one.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
float add_rereading(volatile global float *p, float x) {
    float old;
    do old = *p;
    while (atomic_cmpxchg((volatile global int *)p, as_int(old), as_int(old + x)) != as_int(old));
    return old;
}

kernel void adds(global float *bins, global double *total, global int *seen, global float *doubled) {
    local float sum;
    int i = get_global_id(0);
    if (i == 0) sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    add_rereading(bins + i % 4, i);
    seen[(int)add_rereading(bins + 4, 1)]++;

    uint guess, found = 0;
    do guess = found, found = atomic_cmpxchg((local uint *)&sum, guess, as_uint(0.5f + as_float(guess)));
    while (found != guess);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (long old = 0, now; (now = atom_cmpxchg((global long *)total, old, as_long(as_double(old) + sum))) != old;)
        old = now;

    if (i < 3) {
        float old;
        do old = *doubled;
        while (atomic_cmpxchg((global int *)doubled, as_int(old), as_int(old + 2 * old)) != as_int(old));
    }
}

//! run global=39 local=39
//! arg bins = 5*0
//! arg total = 1
//! arg seen = 39*0
//! arg doubled = 1
//! want bins = 180 190 200 171 39
//! want total = 761.5
//! want seen = 39*1
//! want doubled = 27

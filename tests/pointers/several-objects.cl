// A pointer that may be into several objects is checked against the one that it is into.
kernel void choose(global int *a, global int *b, int n) {
    int i = get_global_id(0);
    global int *p = i & 1 ? a : b;
    p[i / 2 + n] = i + 1;
}

kernel void swap(global int *out) {
    local int even[4], odd[4];
    local int *from = even, *to = odd;
    int i = get_local_id(0);
    from[i] = i + 1;
    for (int step = 1; step < 4; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        to[i] = from[i] + (i >= step ? from[i - step] : 0);
        local int *t = from;
        from = to, to = t;
    }
    out[i] = from[i];
}

kernel void maybe(global int *a, global int *out) {
    int i = get_global_id(0);
    global int *p = i == 2 ? 0 : a + i;
    out[i] = *p;
}

//! run choose global=4
//! arg a = 0 0
//! arg b = 0 0 0
//! arg n = 0
//! want a = 2 4
//! want b = 1 3 0

//! run choose global=4 checks=safe,all
//! arg a = 0 0
//! arg b = 0 0 0
//! arg n = 1
//! want a = 0 2
//! want b = 0 1 3
//! finding 5: out-of-bounds: write at index 2 is outside buffer "a" (2 elements)

//! run swap global=4 local=4
//! arg out = 4*0
//! want out = 1 3 6 10

//! run maybe global=4 checks=safe,all
//! arg a = 5..8
//! arg out = 4*9
//! want out = 5 6 0 8
//! finding 25: null-pointer: read through a null pointer
//! note work-item 2 in group 0

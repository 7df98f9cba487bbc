// Each collective is compared with a loop over the group's values, in groups below, at and beyond a chunk.
#define ADD(a, b) ((a) + (b))
#define CHECK(T, NAME, COMBINE, IDENTITY) { \
    T before = IDENTITY, all = IDENTITY; \
    for (int i = 0; i < size; i++) { \
        if (i == me) before = all; \
        all = COMBINE(all, (T)value(i)); \
    } \
    T x = (T)value(me); \
    wrong += work_group_reduce_##NAME(x) != all; \
    wrong += work_group_scan_exclusive_##NAME(x) != before; \
    wrong += work_group_scan_inclusive_##NAME(x) != COMBINE(before, x); \
}
#define KERNEL(NAME, CHECKS) kernel void NAME(global int *out) { \
    int me = get_local_linear_id(), size = get_local_size(0) * get_local_size(1) * get_local_size(2), wrong = 0; \
    CHECKS \
    atomic_add(out, wrong); \
    atomic_inc(out + 1); \
}

int value(int i) { return ((i + 5 * (int)get_group_id(0)) * 37 % 23 - 11) * (1 + i / 64); }

KERNEL(sums, CHECK(int, add, ADD, 0))
KERNEL(least, CHECK(long, min, min, LONG_MAX) CHECK(half, min, fmin, INFINITY))
KERNEL(most, CHECK(uint, max, max, 0) CHECK(double, max, fmax, -INFINITY))

kernel void votes(global int *out) {
    int i = get_global_id(0);
    out[i] = !!work_group_all(i - 3) + 2 * !!work_group_any(i == 1 ? -8 : 0);
}

kernel void broadcasts(global float *out) {
    float mine = get_global_linear_id() + 0.5f;
    out[get_global_linear_id()] = work_group_broadcast(mine, 1, 1) + 10 * work_group_broadcast((long)mine, 1) +
        work_group_broadcast(mine, 0, 0, 1);
}

kernel void divergent(global int *out) {
    if (get_local_id(0) < 3) out[get_global_id(0)] = work_group_reduce_add(1);
}

kernel void unset(global int *out) {
    int x;
    if (get_local_id(0) != 2) x = 1;
    if (work_group_reduce_add(x) > 100) out[0] = 1;
}

//! options -cl-std=CL3.0
//! run sums global=2 local=1
//! arg out = 0 0
//! want out = 0 2
//! run sums global=256 local=256
//! arg out = 0 0
//! want out = 0 256
//! run sums global=300 local=300
//! arg out = 0 0
//! want out = 0 300
//! run least global=10,3,3 local=5,3,3
//! arg out = 0 0
//! want out = 0 90
//! run most global=14 local=7
//! arg out = 0 0
//! want out = 0 14
//! run votes global=6 local=2
//! arg out = 6*9
//! want out = 3 3 0 0 1 1
//! run broadcasts global=4,2 local=2,2
//! arg out = 8*0
//! want out = 15.5 15.5 37.5 37.5 15.5 15.5 37.5 37.5
//! run divergent global=4 local=4
//! arg out = 4*0
//! finding 39: barrier-divergence: only 3 of the group's 4 work-items reach this work-group function
//! run unset global=4 local=4 checks=all
//! arg out = 0
//! finding 45: uninitialized

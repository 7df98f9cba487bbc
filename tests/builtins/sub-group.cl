// Each function is compared with a loop over the sub-group's values, in groups of many shapes and under conditions.
#define ADD(a, b) ((a) + (b))
#define CHECK(T, NAME, COMBINE, IDENTITY) { \
    T before = IDENTITY, all = IDENTITY, x = (T)value(me); \
    for (int i = first; i < first + size; i++) { \
        if (i == me) before = all; \
        all = COMBINE(all, (T)value(i)); \
    } \
    wrong += sub_group_reduce_##NAME(x) != all; \
    wrong += sub_group_scan_exclusive_##NAME(x) != before; \
    wrong += sub_group_broadcast(x, size - 1) != (T)value(first + size - 1); \
}
#define KERNEL(NAME, LANES, CHECKS) \
__attribute__((intel_reqd_sub_group_size(LANES))) kernel void NAME(global int *out) { \
    int me = get_local_linear_id(), items = get_local_size(0) * get_local_size(1) * get_local_size(2); \
    int first = me / LANES * LANES, size = min(LANES, items - first); \
    int wrong = get_sub_group_size() != size | get_sub_group_id() != me / LANES | \
        get_sub_group_local_id() != me - first | get_num_sub_groups() != (items + LANES - 1) / LANES; \
    CHECKS \
    atomic_add(out, wrong); \
    atomic_inc(out + 1); \
}

int value(int i) { return ((i + 5 * (int)get_group_id(0)) * 37 % 23 - 11) * (1 + i / 16); }

KERNEL(sums, 32, CHECK(int, add, ADD, 0))
KERNEL(least, 8, CHECK(long, min, min, LONG_MAX) CHECK(half, min, fmin, INFINITY))
KERNEL(most, 16, CHECK(double, max, fmax, -INFINITY))
KERNEL(uneven, 8, for (int n = 0; n < get_sub_group_id(); n++) CHECK(uint, max, max, 0)
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_id() == 1) wrong += sub_group_scan_inclusive_add(1.0f) != me - first + 1;)
KERNEL(unproved, 32, if (value(first) > 0) wrong += !sub_group_all(me >= first) + sub_group_any(me < first);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (atomic_or(out + 1, 0) >= 0) wrong += sub_group_all(me != first) + !sub_group_any(me == first);)

kernel void sizes(global int *out) {
    out[get_group_id(0)] = get_max_sub_group_size() * 100 + get_enqueued_num_sub_groups() * 10 + get_num_sub_groups();
}

kernel void divergent(global int *out) {
    if (get_sub_group_local_id() < 3) out[get_global_id(0) % 32] = sub_group_reduce_add(1);
}

kernel void apart(global int *out) {
    if (get_local_id(0) != 5) sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = sub_group_reduce_add(1);
}

// Only the value that is chosen need be set.
kernel void unset(global int *out, int from) {
    int x;
    if (get_sub_group_local_id() == 1) x = 7;
    out[get_global_id(0)] = sub_group_broadcast(x, from);
}

// The longer emulations run only under "all", which GPUs skip, since PoCL takes seconds to compile each.
//! options -cl-std=CL3.0
//! run sums global=128 local=64 checks=safe,all
//! arg out = 0 0
//! want out = 0 128
//! run sums global=8,8,2 local=4,4,2 checks=all
//! arg out = 0 0
//! want out = 0 128
//! run sums global=7,5 local=7,5 checks=all
//! arg out = 0 0
//! want out = 0 35
//! run least global=16 local=16 checks=safe
//! arg out = 0 0
//! want out = 0 16
//! run most global=32 local=32 checks=all
//! arg out = 0 0
//! want out = 0 32
//! run uneven global=29 local=29 checks=all
//! arg out = 0 0
//! want out = 0 29
//! run unproved global=192 local=96 checks=all
//! arg out = 0 0
//! want out = 0 192
//! run sizes global=75 local=70 checks=safe
//! arg out = 0 0
//! want out = 3233 3231
//! run divergent global=64 local=64
//! arg out = 3*0
//! want out = 3*3
//! finding 41: barrier-divergence: only 3 of the sub-group's 32 work-items reach this sub-group function
//! run apart global=8 local=8
//! arg out = 0
//! want out = 8
//! finding 45: barrier-divergence: only 7 of the sub-group's 8 work-items reach this sub-group function
//! run unset global=32 local=32 checks=all
//! arg out = 32*0
//! arg from = 1
//! want out = 32*7
//! run unset global=32 local=32 checks=all
//! arg out = 32*0
//! arg from = 2
//! finding 54: uninitialized

// The atomic functions of OpenCL C 2.0, in each form, on each type, and in global and local memory.
#define STEPS(T, p, log) { \
    T expected = 1; \
    atomic_init(p, 3); \
    *log++ = atomic_load(p); \
    atomic_store_explicit(p, 12, memory_order_release); \
    *log++ = atomic_fetch_add(p, 5); \
    *log++ = atomic_fetch_sub_explicit(p, 2, memory_order_relaxed); \
    *log++ = atomic_fetch_min_explicit(p, 9, memory_order_acq_rel, memory_scope_work_group); \
    *log++ = atomic_fetch_max(p, 11); \
    *log++ = atomic_exchange_explicit(p, 20, memory_order_acquire, memory_scope_all_devices); \
    *log++ = atomic_compare_exchange_strong(p, &expected, 7); \
    *log++ = expected; \
    *log++ = atomic_compare_exchange_weak_explicit(p, &expected, 6, memory_order_acq_rel, memory_order_acquire); \
    *log++ = atomic_load_explicit(p, memory_order_acquire, memory_scope_device); \
}

kernel void steps(global int *log, global ulong *cell) {
    local ulong shared;
    STEPS(int, (global atomic_int *)cell, log)
    STEPS(uint, (local atomic_uint *)&shared, log)
    STEPS(long, (local atomic_long *)&shared, log)
    STEPS(size_t, (atomic_size_t *)cell, log)
    STEPS(float, (global atomic_float *)cell, log)
    STEPS(double, (atomic_double *)&shared, log)
}

kernel void bits(global atomic_uint *narrow, global atomic_long *wide) {
    int i = get_global_id(0);
    atomic_fetch_or(narrow, 1u << i % 20);
    atomic_fetch_and_explicit(narrow + 1, ~(1u << i % 4), memory_order_relaxed);
    atomic_fetch_xor(narrow + 2, i + 1);
    atomic_fetch_max(narrow + 3, -i);
    atomic_fetch_min(wide, (long)-i << 32);
    atomic_fetch_add(wide + 1, 1L << 32);
}

// The order is not known while compiling.
kernel void chosen(global atomic_int *count, int order, int scope) {
    int seen = atomic_load_explicit(count, memory_order_relaxed, scope);
    while (!atomic_compare_exchange_weak_explicit(count, &seen, seen + 2, order, memory_order_relaxed, scope)) {}
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, order, scope);
}

// An exchange that succeeds does not write what it expected, so all can share that.
kernel void unwritten(global atomic_int *cells, global int *expected) {
    atomic_compare_exchange_strong(cells + get_global_id(0), expected, 9);
}

kernel void outside(global atomic_float *cells, global float *seen) {
    seen[0] = atomic_load(cells + 1);
    atomic_store(cells + 1, 2);
    seen[1] = atomic_fetch_add(cells + 1, 1);
    seen[2] = atomic_fetch_max(cells + 1, 1);
}

kernel void unset(global int *out) {
    local atomic_int count;
    *out = atomic_load(&count);
}

//! options -cl-std=CL3.0

//! run steps global=1
//! arg log count=60 = -1
//! arg cell = 0
//! want log count=60 = 3 12 17 15 9 11 0 20 1 6

//! run bits global=64 local=16
//! arg narrow = 0 255 0 0
//! arg wide = 0 1
//! want narrow = 0xfffff 240 64 0xffffffff
//! want wide = -270582939648 274877906945

//! run chosen global=200 local=20
//! arg count = 1
//! arg order = 4
//! arg scope = 2
//! want count = 401

//! run unwritten global=32 local=8
//! arg cells = 32*5
//! arg expected readonly = 5
//! want cells = 32*9

//! run outside global=1
//! arg cells = 5
//! arg seen = 1 1 1
//! want seen = 0 0 0
//! finding 51: out-of-bounds: read at index 1
//! finding 52: out-of-bounds: write at index 1
//! finding 53: out-of-bounds: write at index 1
//! finding 54: out-of-bounds: write at index 1

//! run unset global=1 checks=all
//! arg out = 0
//! finding 59: uninitialized: a value from local variable "count"

// Locks and flags of OpenCL C 2.0 finish, within a vector and between groups, and what they guard is no race.
kernel void flag(global atomic_flag *lock, global int *total) {
    while (atomic_flag_test_and_set(lock)) {}
    *total += get_global_id(0);
    atomic_flag_clear(lock);
}

kernel void swap(global atomic_int *lock, global int *total) {
    for (int free = 0; !atomic_compare_exchange_weak(lock, &free, 1); free = 0)
        while (atomic_load_explicit(lock, memory_order_relaxed)) {}
    *total += get_global_id(0);
    atomic_store(lock, 0);
}

kernel void ticket(global atomic_ulong *lock, global int *total) {
    ulong mine = atomic_fetch_add_explicit(lock, 1, memory_order_relaxed);
    while (atomic_load_explicit(lock + 1, memory_order_acquire) != mine) {}
    *total += get_global_id(0);
    atomic_store_explicit(lock + 1, mine + 1, memory_order_release);
}

// The last work-item of each group goes first.
kernel void backwards(global int *out) {
    local atomic_int turn;
    local int digits;
    int i = get_local_id(0);
    if (i == 0) {
        atomic_init(&turn, get_local_size(0) - 1);
        digits = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    while (atomic_load_explicit(&turn, memory_order_acquire, memory_scope_work_group) != i) {}
    digits = digits * 10 + i;
    if (i == 0)
        out[get_group_id(0)] = digits;
    atomic_store_explicit(&turn, i - 1, memory_order_release, memory_scope_work_group);
}

// Each group waits for the one before it, and all its work-items read what all of that one wrote.
kernel void chain(global atomic_int *done, global int *rows) {
    int i = get_local_id(0), n = get_local_size(0), group = get_group_id(0);
    if (i == 0 && group > 0)
        while (!atomic_load_explicit(done + group - 1, memory_order_acquire)) {}
    barrier(CLK_GLOBAL_MEM_FENCE);
    rows[group * n + i] = group ? rows[group * n - 1 - i] + 1 : i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (i == n - 1)
        atomic_store_explicit(done + group, 1, memory_order_release);
}

//! options -cl-std=CL3.0

//! run flag global=120 local=40
//! arg lock = 0 0
//! arg total = 0
//! want total = 7140

//! run swap global=120 local=40
//! arg lock = 0 0
//! arg total = 0
//! want total = 7140

//! run ticket global=120 local=40
//! arg lock = 0 0
//! arg total = 0
//! want total = 7140

//! run backwards global=18 local=9
//! arg out = 0 0
//! want out = 876543210 876543210

//! run chain global=16 local=4
//! arg done = 4*0
//! arg rows = 16*0
//! want rows = 0 1 2 3  4 3 2 1  2 3 4 5  6 5 4 3

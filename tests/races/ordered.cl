// A release and an acquire order the accesses around them, if both are there and their scopes reach each other.
#define RELAXED memory_order_relaxed
#define ACQUIRE memory_order_acquire
#define RELEASE memory_order_release
#define GROUP memory_scope_work_group
#define DEVICE memory_scope_device

void add(atomic_int *lock, int *total, memory_order take, memory_order give, memory_scope scope) {
    while (atomic_exchange_explicit(lock, 1, take, scope)) {}
    *total += 1;
    atomic_store_explicit(lock, 0, give, scope);
}

#define LOCKED(name, ...) \
    kernel void name(global atomic_int *lock, global int *total) { add(lock, total, __VA_ARGS__); }
LOCKED(locked, ACQUIRE, RELEASE, DEVICE)
LOCKED(relaxed, RELAXED, RELAXED, DEVICE)
LOCKED(unreleased, memory_order_seq_cst, RELAXED, DEVICE)
LOCKED(unacquired, RELAXED, RELEASE, DEVICE)

kernel void other_space(global int *total) {
    local atomic_int lock;
    if (get_local_id(0) == 0)
        atomic_init(&lock, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    add(&lock, total, ACQUIRE, RELEASE, GROUP);
}

// The first work-item hands data to the last.
#define HANDED(name, before, after) \
    kernel void name(global atomic_int *flag, global int *data) { \
        if (get_global_id(0) == 0) { \
            before; \
        } else if (get_global_id(0) == get_global_size(0) - 1) { \
            after; \
            data[1] = data[0]; \
        } \
    }
#define SET(order, scope) atomic_store_explicit(flag, 1, order, scope)
#define WAIT(order, scope) while (!atomic_load_explicit(flag, order, scope)) {}
#define FENCE(order, scope) atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, order, scope)
HANDED(flagged, *data = 7; SET(RELEASE, DEVICE), WAIT(ACQUIRE, DEVICE))
HANDED(early, SET(RELEASE, DEVICE); *data = 7, WAIT(ACQUIRE, DEVICE))
HANDED(fenced, *data = 7; FENCE(RELEASE, DEVICE); SET(RELAXED, DEVICE), WAIT(RELAXED, DEVICE); FENCE(ACQUIRE, DEVICE))
HANDED(near, *data = 7; FENCE(RELEASE, GROUP); SET(RELAXED, DEVICE), WAIT(ACQUIRE, DEVICE))
HANDED(half_fenced, FENCE(RELEASE, DEVICE); *data = 7; SET(RELAXED, DEVICE), WAIT(ACQUIRE, DEVICE))

// The third work-item waits for the second, but may read what the first wrote.
kernel void wrong_flag(global atomic_int *flags, global int *data, int back) {
    int i = get_global_id(0);
    if (i < 2) {
        data[i] = 5;
        atomic_store(flags + i, 1);
    } else {
        while (!atomic_load(flags + 1)) {}
        data[2] = data[2 - back];
    }
}

// The group that ends last reads what all have written, and resets the count plainly.
kernel void last(global atomic_int *count, global int *data, int fences) {
    local int isLast;
    data[get_global_id(0)] = 1;
    work_group_barrier(fences, DEVICE);
    if (get_local_id(0) == 0)
        isLast = atomic_fetch_add_explicit(count, 1, memory_order_acq_rel) == get_num_groups(0) - 1;
    work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, DEVICE);
    if (isLast && get_local_id(0) == 1) {
        int sum = 0;
        for (int i = 0; i < get_global_size(0); i++)
            sum += data[i];
        atomic_init(count, sum);
    }
}

kernel void count(global atomic_int *counts, int step) {
    atomic_fetch_add_explicit(counts + get_group_id(0) * step, 1, RELAXED, GROUP);
}

kernel void peek(global atomic_int *cell, global int *seen) {
    if (get_global_id(0) == 0)
        atomic_init(cell, 1);
    else
        seen[get_global_id(0)] = atomic_load(cell);
}

//! options -cl-std=CL3.0

//! run locked global=96 local=24
//! arg lock = 0
//! arg total = 0
//! want total = 96

//! run relaxed global=96 local=24 checks=all
//! arg lock = 0
//! arg total = 0
//! finding 10: data-race: update at index 0
//! note a lock or flag orders nothing with memory_order_relaxed

//! run unreleased global=96 local=24 checks=all
//! arg lock = 0
//! arg total = 0
//! finding 10: data-race: update at index 0
//! note a lock or flag orders nothing with memory_order_relaxed

//! run unacquired global=96 local=24 checks=all
//! arg lock = 0
//! arg total = 0
//! finding 10: data-race: update at index 0
//! note a lock or flag orders nothing with memory_order_relaxed

//! run other_space global=8 local=8 checks=all
//! arg total = 0
//! finding 10: data-race: update at index 0
//! note an acquire or release orders only the atomic's own address space

//! run flagged global=8 local=4
//! arg flag = 0
//! arg data = 0 0
//! want data = 7 7

//! run fenced global=8 local=4
//! arg flag = 0
//! arg data = 0 0
//! want data = 7 7

//! run early global=8 local=4 checks=all
//! arg flag = 0
//! arg data = 0 0
//! finding 43: data-race: write at index 0

//! run near global=8 local=8
//! arg flag = 0
//! arg data = 0 0
//! want data = 7 7

//! run near global=8 local=4 checks=all
//! arg flag = 0
//! arg data = 0 0
//! finding 45: data-race: write at index 0
//! note a lock or flag of memory_scope_work_group

//! run half_fenced global=8 local=4 checks=all
//! arg flag = 0
//! arg data = 0 0
//! finding 46: data-race: write at index 0

//! run wrong_flag global=3 local=1
//! arg flags = 0 0
//! arg data = 0 0 0
//! arg back = 1
//! want data = 5 5 5

//! run wrong_flag global=3 local=1 checks=all
//! arg flags = 0 0
//! arg data = 0 0 0
//! arg back = 2
//! finding 52: data-race: write at index 0

//! run last global=400 local=8
//! arg count = 0
//! arg data = 400*0
//! arg fences = 2
//! want count = 400

//! run last global=400 local=8 checks=all
//! arg count = 0
//! arg data = 400*0
//! arg fences = 1
//! finding 63: data-race: write at index

//! run count global=40 local=20
//! arg counts = 0 0
//! arg step = 1
//! want counts = 20 20

//! run count global=40 local=20 checks=all
//! arg counts = 0 0
//! arg step = 0
//! finding 77: data-race: atomic update at index 0 of buffer "counts" races with an atomic update in another group
//! note an atomic of memory_scope_work_group

//! run peek global=2 local=2 checks=all
//! arg cell = 0
//! arg seen = 0 0
//! finding 82: data-race: write at index 0 of buffer "cell" races with an atomic read

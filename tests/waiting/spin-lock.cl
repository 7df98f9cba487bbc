// Work-items that wait for a lock give way to the one that holds it, in their own vector or in another group.
kernel void k(volatile global int *lock, volatile global int *total) {
    while (atomic_cmpxchg(lock, 0, 1) != 0) {}
    *total += get_global_id(0); // kiln:allow data-race
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
}

//! run global=120 local=40
//! arg lock = 0
//! arg total = 0
//! want lock = 0
//! want total = 7140

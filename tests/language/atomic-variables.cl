// Atomic variables of the program have initialisers, and one can be the lock of another variable.
global atomic_int count = ATOMIC_VAR_INIT(40 + 2);
atomic_float sums[2] = {ATOMIC_VAR_INIT(0.5f), ATOMIC_VAR_INIT(1)};
global atomic_flag lock = ATOMIC_FLAG_INIT;
int total;

// The last work-item puts everything back, for the next launch.
kernel void k(global float *out) {
    atomic_fetch_add(&sums[1], 2);
    while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire)) {}
    total += 3;
    if (atomic_fetch_add_explicit(&count, 1, memory_order_relaxed) == 41 + get_global_size(0)) {
        out[0] = total;
        out[1] = atomic_load(&sums[0]) + atomic_exchange(&sums[1], 1);
        atomic_store(&count, 42);
        total = 0;
    }
    atomic_flag_clear_explicit(&lock, memory_order_release);
}

//! options -cl-std=CL2.0

//! run global=60 local=20
//! arg out = 0 0
//! want out = 180 121.5

// A load cannot release, and a store cannot acquire.
kernel void k(global atomic_int *p, global int *expected) {
    atomic_load_explicit(p, memory_order_release);
    atomic_store_explicit(p, 1, memory_order_acq_rel, memory_scope_device);
    atomic_flag_clear_explicit(p, memory_order_acquire);
    atomic_compare_exchange_weak_explicit(p, expected, 1, memory_order_release, memory_order_release);
    atomic_compare_exchange_weak_explicit(p, expected, 1, memory_order_release, memory_order_relaxed);
}

//! options -cl-std=CL3.0 -Werror
//! error 3: a load cannot have this memory order; use memory_order_acquire
//! error 4: a store cannot have this memory order; use memory_order_release
//! error 5: a store cannot have this memory order
//! error 6: an exchange that fails cannot have this memory order

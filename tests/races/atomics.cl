// Atomics race with plain accesses, and not with each other.
kernel void count(global int *out, int first, int second) {
    local int total;
    if (get_local_id(0) == 0)
        total = 0;
    barrier(first);
    atomic_inc(&total);
    barrier(second);
    if (get_local_id(0) == 0)
        out[get_group_id(0)] = total;
}

kernel void clear(global int *total) {
    if (get_global_id(0) == 0)
        *total = 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(total);
}

kernel void add(volatile global float *total) {
    union { uint bits; float real; } old, sum;
    do {
        old.real = *total;
        sum.real = old.real + 1;
    } while (atomic_cmpxchg((volatile global uint *)total, old.bits, sum.bits) != old.bits);
}

//! run count global=40 local=20
//! arg out = 0 0
//! arg first = 1
//! arg second = 1
//! want out = 20 20

//! run count global=20 local=20 checks=all
//! arg out = 0
//! arg first = 2
//! arg second = 1
//! finding 5: data-race: write of local variable "total" races with an atomic update

//! run count global=20 local=20 checks=all
//! arg out = 0
//! arg first = 1
//! arg second = 0
//! finding 7: data-race: atomic update of local variable "total" races with a read

//! run clear global=20 local=20
//! arg total = 5
//! want total = 20

//! run clear global=40 local=20 checks=all
//! arg total = 5
//! finding 15: data-race: write at index 0 of buffer "total" races with an atomic update in another group

//! run add global=64 local=16
//! arg total = 0
//! want total = 64

//! run add global=64 local=16 checks=all strict
//! arg total = 0
//! finding 25: data-race: atomic update at index 0 of buffer "total" races with a read

// Only the atomic functions touch an atomic type, and they take no other.
kernel void k(global atomic_int *a, global int *plain, global atomic_float *real) {
    *plain = *a;
    *a = 1;
    a[0]++;
    if (a[1]) {}
    atomic_fetch_add(plain, 1);
    atomic_add(a, 1);
    atomic_fetch_or(real, 1);
    atomic_int own = ATOMIC_VAR_INIT(1);
    atomic_short small;
}

//! options -cl-std=CL3.0
//! error 3: this is atomic_int, which only the atomic functions can read
//! error 4: this is atomic_int, which only the atomic functions can change
//! error 5: this is atomic_int, which only the atomic functions can change
//! error 6: this is atomic_int, which only the atomic functions can read
//! error 7: no form of atomic_fetch_add takes (global int *, int)
//! error 8: no form of atomic_add takes (global atomic_int *, int)
//! error 9: no form of atomic_fetch_or takes (global atomic_float *, int)
//! error 10: atomic variable "own" can have an initialiser only in global memory
//! error 11: unknown type "atomic_short"

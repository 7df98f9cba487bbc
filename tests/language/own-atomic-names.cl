// Before OpenCL C 2.0, the names of its atomics are a program's to use.
typedef int atomic_int;
int atomic_load(global atomic_int *p) { return atomic_or(p, 0); }

kernel void k(global atomic_int *cell) {
    int atomic_flag = 2, memory_order = 3, ATOMIC_FLAG_INIT = 4;
    *cell = atomic_load(cell) + atomic_flag + memory_order + ATOMIC_FLAG_INIT;
}

//! run global=1
//! arg cell = 1
//! want cell = 10

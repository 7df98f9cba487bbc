// Floats are added and compared atomically. A NaN loses to any number, and an exchange compares bits.
kernel void totals(global atomic_float *single, global atomic_double *wide) {
    local atomic_float part;
    int i = get_global_id(0);
    if (get_local_id(0) == 0)
        atomic_init(&part, 0);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    atomic_fetch_add_explicit(&part, i * 0.5f, memory_order_relaxed, memory_scope_work_group);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    if (get_local_id(0) == 0)
        atomic_fetch_add(single, atomic_load(&part));
    atomic_fetch_min(single + 1, i % 5 ? 3.5f - i : NAN);
    atomic_fetch_max(single + 2, -1.0f - i);
    atomic_fetch_sub(wide, 0.25);
    atomic_fetch_min_explicit(wide + 1, i + 2.0, memory_order_relaxed);
    atomic_fetch_max(wide + 2, i * 0x1p100);
}

kernel void bits(global atomic_float *cells, global int *swapped) {
    float zero = 0, nan = atomic_load(cells + 1);
    swapped[0] = atomic_compare_exchange_strong(cells, &zero, 1);
    swapped[1] = atomic_compare_exchange_strong(cells + 1, &nan, 2);
    atomic_fetch_add(cells + 2, 0x1p-149f);
}

//! options -cl-std=CL3.0

//! run totals global=100 local=20
//! arg single = 1 0 nan
//! arg wide = 0 inf 0
//! want single = 2476 -95.5 -1
//! want wide = -25 2 0x63p100

//! run bits global=1
//! arg cells = -0.0 nan 0x1p-149
//! arg swapped = 5 5
//! want cells = -0.0 2 0x1p-148
//! want swapped = 0 1

int atomic_load(int *p) { private int *own = p; return *own; }
kernel void k(global int *out) {
    int generic = __OPENCL_C_VERSION__ - 54;
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    *out = atomic_load(&generic);
}

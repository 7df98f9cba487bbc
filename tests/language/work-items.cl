// Work-item functions take a dimension that is known only at run time, or that is out of range.
kernel void k(global int *out, int first) {
    global int *row = out + 8 * get_global_linear_id();
    uint dim = first + get_global_linear_id();
    row[0] = get_global_id(dim);
    row[1] = get_local_id(dim);
    row[2] = get_group_id(dim);
    row[3] = get_global_size(dim);
    row[4] = get_enqueued_local_size(dim);
    row[5] = get_num_groups(dim);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    row[6] = get_global_offset(dim) + 100 * get_global_size(7) + get_global_id(7);
    row[7] = 10 * get_work_dim() + get_local_linear_id();
}

//! options -cl-std=CL3.0
//! run global=2,2 local=1,2 offset=10,20
//! arg out = 32*0
//! arg first = 0
//! want out = 10 0 0 2 1 2 110 20
//!   20 0 0 2 2 1 120 20
//!   0 0 0 1 1 1 100 21
//!   0 0 0 1 1 1 100 21

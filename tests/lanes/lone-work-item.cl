// In a group that is one work-item wide, a barrier's condition may depend on the id in that dimension.
kernel void column(global int *out, int n) {
    for (int k = 0; k < 2; k++)
        if (k == (get_global_id(0) > n / 2))
            barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(1) * 3 + get_global_id(0)] = get_local_id(1) + 1;
}

//! run global=3,2 local=1,1
//! arg out = 6*0
//! arg n = 2
//! want out = 6*1

//! run global=3,2 local=1,2
//! arg out = 6*0
//! arg n = 2
//! want out = 3*1 3*2

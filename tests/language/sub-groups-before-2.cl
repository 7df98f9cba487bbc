// Programs such as OpenCV call these with no -cl-std when the device has the extension. Others define their own.
int sub_group_all(int x) { return 100 * x; }
kernel void k(global int *out) {
    int get_sub_group_id = 1000;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[get_sub_group_local_id()] = sub_group_reduce_add(out[get_global_id(0)]) + sub_group_all(2) + get_sub_group_id;
}

//! run global=32 local=32
//! arg out = 1..32
//! want out = 32*1728

// Work-items that do not communicate keep their ids in whatever blocks a GPU runs them.
kernel void k(global int *out) {
    int group = get_group_id(1) * get_num_groups(0) + get_group_id(0), item = get_local_id(1) * 3 + get_local_id(0);
    atomic_add(out + group, (item + 1) * (get_global_id(0) + 100 * get_global_id(1)));
}

//! run global=9,4 local=3,2 offset=5,1
//! arg out = 6*0
//! want out = 3730 3793 3856 7930 7993 8056

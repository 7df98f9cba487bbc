// Memory runs along the last dimension of the range, not the first.
kernel void sideways(global const int *src, global int *dst) {
    int i = (get_global_id(0) * get_global_size(1) + get_global_id(1)) * get_global_size(2) + get_global_id(2);
    dst[i] = 2 * src[i] + 1;
}

//! run global=35,70
//! arg src count=2450 = 3 1 4 1 5 9 2
//! arg dst = 2450*0
//! want dst count=2450 = 7 3 9 3 11 19 5

//! run global=3,5,37
//! arg src count=555 = 3 1 4 1 5 9 2
//! arg dst = 555*0
//! want dst count=555 = 7 3 9 3 11 19 5

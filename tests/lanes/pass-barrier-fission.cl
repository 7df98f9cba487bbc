// Every work-item reaches the barrier, so each side of it is a plain loop.
kernel void reverse(global int *data) {
    local int tile[20];
    int lid = get_local_id(0);
    tile[lid] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[19 - lid];
}

//! run global=40 local=20
//! arg data = 0..39
//! want data = 19 18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1 0 39 38 37 36 35 34 33 32 31 30 29 28 27 26 25 24 23
//!   22 21 20

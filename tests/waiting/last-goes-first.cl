// Each work-item waits for the next higher one, so the group's last must run before its first can end.
kernel void k(global int *order) {
    volatile local int turn;
    int i = get_local_id(0), n = get_local_size(0);
    if (i == 0)
        turn = n - 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (turn != i) {} // kiln:allow data-race
    order[get_global_id(0)] = n - 1 - atomic_dec(&turn);
}

//! run global=20 local=20
//! arg order = 20*0
//! want order = 19 18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1 0

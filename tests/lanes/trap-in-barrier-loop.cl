// An endless loop that one row of the group enters, inside a loop of barriers.
kernel void trap(global const int *rounds) {
    for (int i = 0; i <= (rounds[0] & 3); i++) {
        if (get_local_id(1) == 1)
            for (;;) {}
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

//! run global=1,2 local=1,2 timeout=50ms
//! arg rounds = 3
//! finding 5: timeout

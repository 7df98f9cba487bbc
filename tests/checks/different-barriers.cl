// Work-items at different barriers are reported, then all released. Each call of a function has its own barrier.
void meet(void) { barrier(CLK_LOCAL_MEM_FENCE); }

kernel void k(global int *out) {
    int i = get_global_id(0);
    if (i < 3) {
        meet();
        out[i] = 1;
    } else {
        meet();
        out[i] = 2;
    }
}

//! run global=8 local=4 checks=safe,all
//! arg out = 8*0
//! want out = 3*1 5*2
//! finding 2: barrier-divergence: only 3 of the group's 4 work-items reach this barrier
//! note work-item 3 waits at the same barrier, but through another call

// A timeout names the loop, be it in a function, around a barrier or waiting for a value.
void spin(volatile global int *flag) {
    while (*flag == 0) {}
}
kernel void waits(global int *flag) { spin(flag); }

kernel void meets(global int *flag) {
    for (;;)
        barrier(CLK_LOCAL_MEM_FENCE);
}

//! run waits global=64 local=16 timeout=100ms checks=safe,off,all
//! arg flag = 0
//! finding 3: timeout

//! run meets global=64 local=16 timeout=100ms checks=safe,off,all
//! arg flag = 0
//! finding 8: timeout

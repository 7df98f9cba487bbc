kernel void reads(read_only pipe int in) {}
kernel void k(global int *out) {
    queue_t queue;
    enqueue_kernel(0, 0, 0, 0);
    int (^twice)(int);
    *out = ^{ return 1; }();
    work_group_commit_read_pipe(0, 0);
}

//! options -cl-std=CL2.0
//! error 1: unknown type "pipe"; kiln has no pipes
//! error 3: unknown type "queue_t"; kiln has no device-side enqueue
//! error 4: there is no function "enqueue_kernel"; kiln has no device-side enqueue
//! error 5: kiln has no blocks
//! error 6: kiln has no blocks
//! error 7: there is no function "work_group_commit_read_pipe"; kiln has no pipes

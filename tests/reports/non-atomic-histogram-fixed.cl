// The kernel of non-atomic-histogram.cl, put right.
kernel void k(global const int *labels, global int *bins)
{
    int which = labels[get_global_id(0)];
    atomic_inc(&bins[which]);
}

//! run global=64 local=16
//! arg labels count=64 = 0..6
//! arg bins = 7*0
//! want bins = 10 9 9 9 9 9 9

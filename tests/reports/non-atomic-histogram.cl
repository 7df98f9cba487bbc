// Work-items increment shared global counters without an atomic.
kernel void k(global const int *labels, global int *bins)
{
    int which = labels[get_global_id(0)];
    bins[which]++;
}

//! run global=64 local=16 checks=all
//! arg labels count=64 = 0..6
//! arg bins = 7*0
//! finding 5: data-race: update at
//! note use an atomic function such as atomic_add, or give each work-item an element of its own

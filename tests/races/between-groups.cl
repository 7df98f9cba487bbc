// A barrier orders a group's own accesses, and no others. Arguments that share memory share their races.
kernel void k(global const int *from, global int *to, int partner) {
    int i = get_global_id(0), x = from[i ^ partner];
    barrier(CLK_GLOBAL_MEM_FENCE);
    to[i] = x;
}

kernel void all_read(global int *a, int writer) {
    int x = a[0];
    barrier(CLK_GLOBAL_MEM_FENCE);
    x += a[0];
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_global_id(0) == writer)
        a[0] = x;
}

//! run k global=8 local=4
//! arg from = 0..7
//! arg to = same:from
//! arg partner = 1
//! want to = 1 0 3 2 5 4 7 6

//! run k global=8 local=4
//! arg from = 0..7
//! arg to = 8*0
//! arg partner = 4
//! want to = 4..7 0..3

//! run all_read global=16 local=16
//! arg a = 1
//! arg writer = 3
//! want a = 2

//! run all_read global=32 local=16 checks=all
//! arg a = 1
//! arg writer = 31
//! finding 14: data-race: write at index 0 of buffer "a" races with a read in another group
//! note no barrier orders different groups

//! run k global=8 local=4 checks=all
//! arg from = 0..7
//! arg to = same:from
//! arg partner = 4
//! finding 5: data-race: write at index
//! note arguments "to" and "from" were given the same memory

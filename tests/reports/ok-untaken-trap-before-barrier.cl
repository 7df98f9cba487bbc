// An endless loop that is never entered sits under a test of the local id, before a barrier.
static void publish(local int *cell, int v)
{
    if (v < 0)
        for (;;) {
        }
    *cell = v;
}

kernel void k(global const int *seed, global int *result)
{
    local int lead[2];
    int t = get_local_id(0);
    if (t % 6 == 0)
        publish(&lead[t / 6], seed[get_global_id(0)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    result[get_global_id(0)] = lead[t / 6] * 100 + t % 6;
}

//! run global=24 local=12
//! arg seed = 0..23
//! arg result = 24*0
//! want result = 0 1 2 3 4 5 600 601 602 603 604 605 1200 1201 1202 1203 1204 1205 1800 1801 1802 1803 1804 1805

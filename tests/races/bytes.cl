// Races are exact to the byte, whatever the sizes of the two accesses.
kernel void k(global uchar *bytes, global uint *out, int word) {
    int i = get_global_id(0);
    if (i > 0)
        bytes[i + 3] = i;
    else
        *out = ((global uint *)bytes)[word];
}

kernel void windows(global float *a, int step) {
    vstore4((float4)(get_global_id(0)), 0, a + get_global_id(0) * step);
}

//! run k global=5 local=5
//! arg bytes = 8*0
//! arg out = 0
//! arg word = 0
//! want bytes = 4*0 1..4

//! run k global=2 local=2 checks=all
//! arg bytes = 8*0
//! arg out = 0
//! arg word = 1
//! finding 5: data-race: write at index 4 of buffer "bytes" races with a read by another work-item
//! note work-item 1 in group 0
//! note the other access is the read at races/bytes.cl:7:16, by work-item 0 in group 0

//! run windows global=2 local=2
//! arg a = 8*9
//! arg step = 4
//! want a = 4*0 4*1

//! run windows global=2 local=2 checks=all
//! arg a = 8*9
//! arg step = 3
//! finding 11: data-race: write at index 3 of buffer "a"

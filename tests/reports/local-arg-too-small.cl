// The local argument is given 64 bytes where the kernel uses 64 ints.
kernel void k(global const int *values, global int *sums, local int *part)
{
    int t = get_local_id(0);
    global const int *mine = values + get_group_id(0) * 64;
    int used = 64;
    part[t] = mine[t];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t == 0) {
        int total = 0;
        for (int j = 0; j < used; j++)
            total += part[j];
        sums[get_group_id(0)] = total;
    }
}

//! run global=128 local=64 checks=safe
//! arg values = 0..127
//! arg sums = 2*0
//! arg part = local:64
//! finding 7: out-of-bounds: write at index 16 is outside local argument "part" (16 elements)
//! note work-item 16 in group 0; 96 writes in all
//! note a local argument's size is in bytes: it was given 64, and an element for each work-item takes 256
//! finding 12: out-of-bounds: read at index 16 is outside local argument "part" (16 elements)
//! note work-item 0 in group 0; 96 reads in all
//! note a local argument's size is in bytes, and it was given 64: give it more, or keep the index below the size

// A reduction has its barrier at the top of a while loop, followed by nested tests of the local id.
kernel void k(global const uint *flags, global uint *merged)
{
    local uint mask[6];
    uint t = get_local_id(0), size = get_local_size(0), reach = 1;
    mask[t] = 1u << flags[get_global_id(0)];
    while (reach < size) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint left = t * reach * 2;
        if (left < size)
            mask[left] |= left + reach < size ? mask[left + reach] : 0u;
        reach *= 2;
    }
    if (t == 0)
        merged[get_group_id(0)] = mask[0];
}

//! run global=12 local=6
//! arg flags = 0..11
//! arg merged = 2*0
//! want merged = 63 4032

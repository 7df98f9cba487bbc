// Groups of one work-item each have local memory of their own, although they share a vector.
kernel void alone(global int *data, local int *given) {
    local int kept[4];
    int id = get_group_id(0) + get_local_id(0);
    for (int i = 0; i < 4; i++) kept[i] = given[i] = data[id] + i;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&kept[id & 3], 100);
    data[id] = kept[id & 3] + given[id % 5];
}

//! run global=20 local=1
//! arg data = 0..19
//! arg given = local:16
//! want data = 100 104 108 112 104 111 115 119 119 110 122 126 126 130 116 133 133 137 141 122
//! finding 8: out-of-bounds: read at index 4

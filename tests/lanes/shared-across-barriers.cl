// A value that the whole group shares is carried around a loop of barriers, and the last gang is not full.
kernel void rounds(global int *out, int count) {
    int lid = get_local_id(0), total = 0;
    for (int step = 1; step < count; step *= 3) {
        total = total * 5 + step;
        if (lid % step == 0) out[lid] += 1;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[lid] += 100 * total;
}

//! run global=10 local=10
//! arg out = 10*0
//! arg count = 100
//! want out = 144105 144101 144101 144102 144101 144101 144102 144101 144101 144103

// The kernel of uninitialized-loop-counter.cl, put right.
kernel void k(global const float *taps, global float *result)
{
    int id = get_global_id(0);
    float total = 0.0f;
    for (uint j = 0; j < 4; j++)
        total += taps[id * 4 + j];
    result[id] = total;
}

//! run global=16 local=8
//! arg taps count=64 = 0..6
//! arg result = 16*0
//! want result = 6 15 10 12 14 9 18 6 15 10 12 14 9 18 6 15

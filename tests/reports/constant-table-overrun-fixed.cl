// The kernel of constant-table-overrun.cl, put right.
constant float curve[5] = {0.0f, 0.25f, 0.5f, 1.0f, 2.0f};

kernel void k(global const int *grade, global float *gain)
{
    size_t i = get_global_id(0);
    int step = min(grade[i], 4);
    gain[i] = 3.0f * curve[step];
}

//! run global=32 local=8
//! arg grade count=32 = 0..6
//! arg gain = 32*0
//! want gain = 0 0.75 1.5 3 6 6 6 0 0.75 1.5 3 6 6 6 0 0.75 1.5 3 6 6 6 0 0.75 1.5 3 6 6 6 0 0.75 1.5 3

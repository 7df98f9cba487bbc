// A data-dependent index runs past a five-entry constant table.
constant float curve[5] = {0.0f, 0.25f, 0.5f, 1.0f, 2.0f};

kernel void k(global const int *grade, global float *gain)
{
    size_t i = get_global_id(0);
    int step = grade[i];
    gain[i] = 3.0f * curve[step];
}

//! run global=32 local=8 checks=safe
//! arg grade count=32 = 0..6
//! arg gain = 32*0
//! finding 8: out-of-bounds: read at index 5 is outside array "curve" (5 elements)
//! note work-item 5 in group 0; 8 reads in all
//! note keep the index below the size, or declare array "curve" larger

// Only work-item 0 touches a local cell, under separate tests that let a compiler hoist the load.
kernel void k(global const float *restrict src, global float *restrict echo, global float *restrict last, int laps)
{
    local float cell;
    float held = 0.0f;
    for (int lap = 0; lap < laps; lap++) {
        if (get_local_id(0) == 0) {
            echo[0] = src[lap] + lap;
            cell = 2.0f * echo[0];
        }
    }
    if (get_local_id(0) == 0)
        held = cell;
    if (get_local_id(0) == 0)
        last[0] = held;
}

//! run global=8 local=8
//! arg src = 8*1
//! arg echo = 1*0
//! arg last = 1*0
//! arg laps = 2
//! want echo = 2
//! want last = 4

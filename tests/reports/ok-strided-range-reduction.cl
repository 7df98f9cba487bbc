// One group finds the least and greatest value with an uneven strided scan and a doubling reduction.
kernel void k(global const float *samples, global float *span, uint n)
{
    local float least[64], most[64];
    uint t = get_local_id(0), size = get_local_size(0);
    float lo = INFINITY, hi = -INFINITY;
    for (uint at = t; at < n; at += size) {
        float v = fabs(samples[at] - 77.25f);
        lo = fmin(lo, v);
        hi = fmax(hi, v);
    }
    least[t] = lo;
    most[t] = hi;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint gap = 1; gap < size; gap <<= 1) {
        if (t % (gap * 2) == 0 && t + gap < size) {
            least[t] = fmin(least[t], least[t + gap]);
            most[t] = fmax(most[t], most[t + gap]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) {
        span[0] = least[0];
        span[1] = most[0];
    }
}

//! run global=64 local=64
//! arg samples = 0..149
//! arg span = 2*0
//! arg n = 150
//! want span = 0.25 77.25

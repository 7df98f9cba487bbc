// The kernel of float3-stride.cl, put right.
kernel void k(global const float3 *xyz, global float *norm2)
{
    size_t i = get_global_id(0);
    float3 p = vload3(i, (global const float *)xyz);
    norm2[i] = dot(p, p);
}

//! run global=32 local=8
//! arg xyz count=96 = 0..6
//! arg norm2 = 32*0
//! want norm2 = 5 50 37 29 61 14 77 5 50 37 29 61 14 77 5 50 37 29 61 14 77 5 50 37 29 61 14 77 5 50 37 29

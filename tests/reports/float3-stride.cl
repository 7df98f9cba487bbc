// Points packed as three floats are indexed as float3, whose stride is four floats.
kernel void k(global const float3 *xyz, global float *norm2)
{
    size_t i = get_global_id(0);
    float3 p = xyz[i];
    norm2[i] = dot(p, p);
}

//! run global=32 local=8 checks=safe
//! arg xyz count=96 = 0..6
//! arg norm2 = 32*0
//! finding 5: out-of-bounds: read at index 24 is outside buffer "xyz" (24 elements)
//! note work-item 24 in group 3; 8 reads in all
//! note a vector of 3 takes the room of 4: pad the data, or use vload3 and vstore3 on a pointer to scalars

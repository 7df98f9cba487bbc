// Every component of a global vector is assigned in its own statement.
kernel void k(global float4 *restrict corners)
{
    int i = get_global_id(0);
    float4 v = (float4)(i) + (float4)(0.0f, 0.25f, 0.5f, 0.75f);
    corners[i].x = v.x;
    corners[i].y = v.y;
    corners[i].z = v.z;
    corners[i].w = v.w;
}

//! run global=8 local=4
//! arg corners = 32*0
//! want corners = 0 0.25 0.5 0.75 1 1.25 1.5 1.75 2 2.25 2.5 2.75 3 3.25 3.5 3.75 4 4.25 4.5 4.75 5 5.25 5.5 5.75 6
//!   6.25 6.5 6.75 7 7.25 7.5 7.75

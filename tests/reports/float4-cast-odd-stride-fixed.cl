// The kernel of float4-cast-odd-stride.cl, put right.
kernel void k(global const float *m, global float *y, int stride)
{
    int r = get_global_id(0);
    global const float *row = m + r * stride;
    float4 acc = (float4)(0.5f);
    for (int q = 0; q < stride / 4; q++)
        acc += vload4(q, row);
    y[r] = acc.x + acc.y + acc.z + acc.w;
}

//! run global=16 local=8
//! arg m count=144 = 0..6
//! arg y = 16*0
//! arg stride = 9
//! want y = 23 25 27 29 24 26 28 23 25 27 29 24 26 28 23 25

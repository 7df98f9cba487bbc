// Rows of nine floats are read through a float4 pointer, so most rows are not 16-byte aligned.
kernel void k(global const float *m, global float *y, int stride)
{
    int r = get_global_id(0);
    global const float *row = m + r * stride;
    float4 acc = (float4)(0.5f);
    for (int q = 0; q < stride / 4; q++)
        acc += ((global const float4 *)row)[q];
    y[r] = acc.x + acc.y + acc.z + acc.w;
}

//! run global=16 local=8 checks=all
//! arg m count=144 = 0..6
//! arg y = 16*0
//! arg stride = 9
//! finding 8: misaligned: read of 16 bytes at byte 36 of buffer "m" is not aligned to 16 bytes
//! note work-item 1 in group 0; 24 reads in all
//! note a pointer must be aligned for its type: use vloadn and vstoren in place of a cast, or pad the data

// Multiplies each 8x8 block by a basis from both sides, as a cosine transform does, in groups of 8x8.
kernel void dct(global const float *src, constant float *basis, global float *dst, int width) {
    local float block[8][8], rows[8][8];
    int u = get_local_id(0), v = get_local_id(1);
    int i = get_global_id(1) * width + get_global_id(0);
    block[v][u] = src[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k < 8; k++)
        sum += block[v][k] * basis[k * 8 + u];
    rows[v][u] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (int k = 0; k < 8; k++)
        sum += rows[k][u] * basis[k * 8 + v];
    dst[i] = sum;
}

// A matrix of 4-bit weights, in blocks with a scale each, times a vector.
typedef struct {
    float scale;
    uchar q[16];
} Block;
kernel void quant(global const uchar *w, global const float *x, global float *y, int blocks) {
    global const Block *row = (global const Block *)w + get_global_id(0) * blocks;
    float sum = 0;
    for (int b = 0; b < blocks; b++) {
        float s = 0;
        for (int j = 0; j < 16; j++) {
            int q = row[b].q[j];
            s += ((q & 15) - 8) * x[32 * b + j] + ((q >> 4) - 8) * x[32 * b + j + 16];
        }
        sum += s * (1 + row[b].scale);
    }
    y[get_global_id(0)] = sum;
}

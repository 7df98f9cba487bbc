// A lattice Boltzmann step on a torus, with nine speeds in each cell.
constant int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constant int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
constant float weight[9] = {4 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 36.f, 1 / 36.f, 1 / 36.f, 1 / 36.f};
kernel void lattice(global const float *src, global const uchar *wall, global float *dst, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    float f[9], rho = 0, u = 0, v = 0;
    for (int k = 0; k < 9; k++) {
        f[k] = src[(((y - cy[k] + h) % h) * w + (x - cx[k] + w) % w) * 9 + k];
        rho += f[k];
        u += cx[k] * f[k];
        v += cy[k] * f[k];
    }
    u /= rho;
    v /= rho;
    for (int k = 0; k < 9; k++) {
        float c = 3 * (cx[k] * u + cy[k] * v), eq = weight[k] * rho * (1 + c + c * c / 2 - 1.5f * (u * u + v * v));
        dst[(y * w + x) * 9 + k] = wall[y * w + x] == 0 ? f[opposite[k]] : f[k] + 1.7f * (eq - f[k]);
    }
}

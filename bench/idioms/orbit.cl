// Runge-Kutta steps of the Lorenz system, in doubles and small arrays.
void slope(const double *y, double *d) {
    d[0] = 10 * (y[1] - y[0]);
    d[1] = y[0] * (28 - y[2]) - y[1];
    d[2] = y[0] * y[1] - 8 / 3.0 * y[2];
}
kernel void orbit(global double *state, double dt, int steps) {
    double y[3], k[4][3], t[3];
    for (int i = 0; i < 3; i++) y[i] = state[3 * get_global_id(0) + i];
    for (int s = 0; s < steps; s++) {
        slope(y, k[0]);
        for (int n = 1; n < 4; n++) {
            for (int i = 0; i < 3; i++) t[i] = y[i] + (n == 3 ? dt : dt / 2) * k[n - 1][i];
            slope(t, k[n]);
        }
        for (int i = 0; i < 3; i++) y[i] += dt / 6 * (k[0][i] + 2 * k[1][i] + 2 * k[2][i] + k[3][i]);
    }
    for (int i = 0; i < 3; i++) state[3 * get_global_id(0) + i] = y[i];
}

// Many small linear systems, by elimination with pivoting.
#define N 6
kernel void solve(global const double *systems, global double *answers) {
    size_t id = get_global_id(0);
    double a[N][N + 1];
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= N; j++) a[i][j] = systems[(id * N + i) * (N + 1) + j];
    for (int k = 0; k < N; k++) {
        int p = k;
        for (int i = k + 1; i < N; i++)
            if (fabs(a[i][k]) > fabs(a[p][k])) p = i;
        for (int j = k; j <= N; j++) {
            double t = a[k][j];
            a[k][j] = a[p][j];
            a[p][j] = t;
        }
        for (int i = k + 1; i < N; i++) {
            double f = a[i][k] / a[k][k];
            for (int j = k; j <= N; j++) a[i][j] -= f * a[k][j];
        }
    }
    for (int i = N - 1; i >= 0; i--) {
        for (int j = i + 1; j < N; j++) a[i][N] -= a[i][j] * a[j][N];
        answers[id * N + i] = a[i][N] /= a[i][i];
    }
}

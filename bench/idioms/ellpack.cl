// A sparse matrix of doubles, stored by columns, times a vector.
kernel void ellpack(global const double *values, global const int *columns, global const double *x, global double *y,
                    int n, int width) {
    int row = get_global_id(0);
    double sum = 0;
    for (int k = 0; k < width; k++) sum += values[k * n + row] * x[columns[k * n + row]];
    y[row] = sum;
}

// A matrix times a vector, one row to a work-item, so that neighbours read a whole row apart.
kernel void gemv(global const float *matrix, global const float *x, global float *y, int columns) {
    int row = get_global_id(0);
    float sum = 0;
    for (int j = 0; j < columns; j++)
        sum += matrix[row * columns + j] * x[j];
    y[row] = sum;
}

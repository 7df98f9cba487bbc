// A histogram for each row of a picture, in OpenACC. With an argument, the rows of bins are left on the host.
// prints: 64 of 64 rows are right
#include <cstdio>
#include <cstdlib>
#include <openacc.h>

int main(int argc, char **) {
    const int rows = 64, width = 320, levels = 16;
    static unsigned char picture[rows * width];
    for (int i = 0; i < rows * width; i++) picture[i] = i * 16;
    float **bins = new float *[rows];
    for (int y = 0; y < rows; y++) bins[y] = new float[levels]();

#pragma acc enter data copyin(bins[0:rows])
    for (int y = 0; y < rows && argc == 1; y++) {
        acc_copyin(bins[y], levels * sizeof(float));
        acc_attach((void **)&bins[y]);
    }

#pragma acc parallel loop present(bins[0:rows]) copyin(picture)
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < width; x++)
            bins[y][picture[y * width + x] / 16] += 1; // finds: host-pointer

    int right = 0;
    for (int y = 0; y < rows && argc == 1; y++) {
        acc_update_self(bins[y], levels * sizeof(float));
        right += bins[y][y % levels] == width / levels;
    }
    printf("%d of %d rows are right\n", right, rows);
}

// What only nvcc's own code calls: launches by <<<>>>, and variables of each kind. With an argument it overruns.
// prints: 4 12 39 1
#include <cstdio>

__constant__ int factors[2];
__device__ int total = 3;
__managed__ int flag;

struct Range {
    char first;
    double *values;
};

template <typename T> __global__ void scale(Range range, T offset) {
    extern __shared__ int staged[];
    staged[threadIdx.x] = threadIdx.x;
    __syncthreads();
    int value = staged[blockDim.x - 1 - threadIdx.x] * factors[1] + offset + range.first;
    range.values[threadIdx.x] = value; // finds: out-of-bounds
    atomicAdd(&total, value - 4 + 5 * (threadIdx.x < 4) - 1);
    flag = 1;
}

int main(int argc, char **) {
    int given[] = {0, 2}, sum;
    double back[5];
    Range range = {1};
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMalloc(&range.values, sizeof back);
    cudaMemcpyToSymbol(factors, given, sizeof given);
    scale<<<1, 4 + argc, 6 * sizeof(int), stream>>>(range, (short)3);
    cudaMemcpy(back, range.values, sizeof back, cudaMemcpyDeviceToHost);
    cudaMemcpyFromSymbol(&sum, total, sizeof sum);
    printf("%g %g %d %d\n", back[4], back[0], sum + 1, flag);
    return cudaGetLastError();
}

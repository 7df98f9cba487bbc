// What nvcc makes of CUDA's features. In the folder above, this makes language.ptx:
//   nvcc -ptx -lineinfo testdata/language.cu -o - | sed "s|$PWD/||; s|\"/.*/include/|\"/cuda/include/|"
#include <cassert>
#include <cstdio>

__device__ int counter = 7;
__constant__ float weights[3] = {1, 2, 4};
__device__ int *pointer = &counter;

struct Pair { int *out; short a; float b; };

__device__ __noinline__ Pair twice(Pair p, int *extra) { return {p.out + 1, short(2 * p.a), p.b + *extra}; }

__global__ void calls(int *out) {
    int own[4] = {1, 2, 3, 4};
    Pair p = twice({out, -3, 0.5f}, &own[out[0] & 3]);
    p.out[0] = p.a, p.out[1] = int(2 * p.b);
}

__global__ void variables(int *out) {
    out[threadIdx.x] = int(weights[threadIdx.x]) + *pointer;
}

__global__ void prints(int *out) {
    printf("%d %s %.1f %lld %c|%5s\n", out[0] - 1, "text", 1.5f, 1ll << 40, 'x', out[0] ? "yes" : "no");
    printf("plain\n");
}

__global__ void asserts(int *out) { assert(out[0] == 1); }

template <int N> __global__ void sums(int *out) {
    extern __shared__ int dynamic[];
    __shared__ float total;
    if (threadIdx.x == 0) total = 0;
    dynamic[threadIdx.x] = threadIdx.x;
    int odd = __syncthreads_count(threadIdx.x & 1);
    if (threadIdx.x >= 32) return;
    int v = dynamic[threadIdx.x] + dynamic[threadIdx.x + N];
    for (int o = 16; o; o /= 2) v += __shfl_down_sync(~0u, v, o);
    atomicAdd(&total, 0.5f);
    __syncthreads();
    if (threadIdx.x == 0) out[0] = v, out[1] = odd, out[2] = int(total);
}
template __global__ void sums<32>(int *);

__device__ int at(const int *row, int i) { return row[i]; }

__global__ void overruns(int *out) {
    __shared__ int tile[4];
    tile[threadIdx.x & 3] = 1;
    out[0] = at(tile, threadIdx.x);
}

__global__ void chooses(int *out) {
    __shared__ int tile[2];
    int own[2] = {5, 6}, *rows[3] = {out + 4, tile, own};
    tile[0] = 3, tile[1] = 4, out[5] = 2;
    for (int i = out[0]; i < 3; i++) out[i] = rows[i][1];
}

__global__ void maths(int *out) {
    float x = out[0] + 2;
    out[0] = lrintf(1000 * expf(x)), out[1] = lrintf(1000 * logf(x)), out[2] = lrintf(1000 * powf(x, 0.5f));
    out[3] = lrint(1e6 * exp(double(x))), out[4] = lrint(1e6 * log(double(x)));
}

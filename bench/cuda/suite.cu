// The twelve kernels of the folder above, in CUDA. README.md there says how to time them.
#define ID(axis) (blockIdx.axis * blockDim.axis + threadIdx.axis)

extern "C" {

// The image is an array here, since kiln has no textures.
__global__ void blockbits(const int *pixels, int *bits) {
    __shared__ int best[32];
    int lane = threadIdx.x, x = ID(x), y = ID(y) * 32, width = gridDim.x * blockDim.x, top = 0;
    for (int i = 0; i < 32; i++, y++)
        top = max(top, pixels[y * width + x]);
    best[lane] = 32 - __clz(top);
    __syncthreads();
    for (int step = 16; step > 0; step >>= 1) {
        if (lane < step)
            best[lane] = max(best[lane], best[lane + step]);
        __syncthreads();
    }
    if (lane == 0)
        bits[blockIdx.y * gridDim.x + blockIdx.x] = best[0];
}

__global__ void conv11(const unsigned char *__restrict__ src, unsigned char *__restrict__ dst, int width, int height) {
    const int side = 11, halo = side / 2;
    int x = ID(x), y = ID(y);
    if (x >= halo && x < width - halo && y >= halo && y < height - halo) {
        int sum = 0;
#pragma unroll
        for (int row = 0; row < side; row++) {
            int at = x - halo + (y - halo + row) * width;
            for (int col = 0; col < side; col++)
                sum += (row + col < side - 1 ? -2 : row + col > side - 1 ? 2 : 0) * src[at++];
        }
        dst[y * width + x] = min(max(sum, 0), 255);
    }
}

// CUDA has no offset for a launch, so the kernel skips the border itself.
__global__ void edge3(const unsigned char *src, unsigned char *dst, int width) {
    int x = ID(x) + 1, y = ID(y) + 1, sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += src[(y + dy) * width + x + dx];
    dst[y * width + x] = min(max(sum - 9 * src[y * width + x], 0), 255);
}

__global__ void heat3d(const float *src, float *dst, int n) {
    int x = ID(x), y = ID(y), z = ID(z), i = (z * n + y) * n + x;
    float c = src[i];
    float around = (x > 0 ? src[i - 1] : c) + (x < n - 1 ? src[i + 1] : c) +
                   (y > 0 ? src[i - n] : c) + (y < n - 1 ? src[i + n] : c) +
                   (z > 0 ? src[i - n * n] : c) + (z < n - 1 ? src[i + n * n] : c);
    dst[i] = 0.4f * c + 0.1f * around;
}

__global__ void lbp(const unsigned char *src, int *hist, int width, int height) {
    int x = ID(x), y = ID(y);
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1)
        return;
    const unsigned char *p = src + y * width + x;
    unsigned char c = *p;
    int code = (p[-width - 1] > c) | (p[-width] > c) << 1 | (p[-width + 1] > c) << 2 | (p[1] > c) << 3 |
               (p[width + 1] > c) << 4 | (p[width] > c) << 5 | (p[width - 1] > c) << 6 | (p[-1] > c) << 7;
    atomicAdd(&hist[((y >> 5) * (width >> 5) + (x >> 5)) * 256 + code], c);
}

__global__ void mandelbrot(int *steps, int side, int limit) {
    int x = ID(x), y = ID(y), n = 0;
    float cr = 3.0f * x / side - 2.0f, ci = 3.0f * y / side - 1.5f, zr = 0, zi = 0;
    while (n < limit && zr * zr + zi * zi <= 4.0f) {
        float next = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = next;
        n++;
    }
    steps[y * side + x] = n;
}

__global__ void nbody(const float4 *body, float4 *accel, int n) {
    int i = ID(x);
    float4 here = body[i], sum = {};
    for (int j = 0; j < n; j++) {
        float4 other = body[j];
        float x = other.x - here.x, y = other.y - here.y, z = other.z - here.z;
        float inv = rsqrtf(x * x + y * y + z * z + 0.01f), pull = other.w * inv * inv * inv;
        sum.x += x * pull, sum.y += y * pull, sum.z += z * pull;
    }
    accel[i] = sum;
}

static __device__ float normal_cdf(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
    float tail = 0.39894228f * expf(-0.5f * d * d) *
                 k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.8212560f + k * 1.3302744f))));
    return d > 0 ? 1.0f - tail : tail;
}

__global__ void options(const float *spot, const float *strike, const float *years, float *call) {
    const float rate = 0.02f, vol = 0.3f;
    int i = ID(x);
    float s = 5 + 25 * spot[i], k = 1 + 99 * strike[i], t = 0.25f + 10 * years[i];
    float spread = vol * sqrtf(t);
    float d = (logf(s / k) + (rate + 0.5f * vol * vol) * t) / spread;
    call[i] = s * normal_cdf(d) - k * expf(-rate * t) * normal_cdf(d - spread);
}

__global__ void reduce(const float *src, float *sums) {
    extern __shared__ float part[];
    unsigned lane = threadIdx.x;
    part[lane] = src[ID(x)];
    __syncthreads();
    for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
        if (lane < step)
            part[lane] += part[lane + step];
        __syncthreads();
    }
    if (lane == 0)
        sums[blockIdx.x] = part[0];
}

__global__ void sgemm(const float *a, const float *b, float *c, int n) {
    const int tile = 16;
    __shared__ float ta[tile][tile], tb[tile][tile];
    int lx = threadIdx.x, ly = threadIdx.y, col = ID(x), row = ID(y);
    float sum = 0;
    for (int t = 0; t < n; t += tile) {
        ta[ly][lx] = a[row * n + t + lx];
        tb[ly][lx] = b[(t + ly) * n + col];
        __syncthreads();
        for (int k = 0; k < tile; k++)
            sum += ta[ly][k] * tb[k][lx];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

__global__ void spmv(const int *start, const int *col, const float *val, const float *x, float *y) {
    int row = ID(x);
    float sum = 0;
    for (int j = start[row]; j < start[row + 1]; j++)
        sum += val[j] * x[col[j]];
    y[row] = sum;
}

__global__ void triad(const float *a, const float *b, float *c, float scale) {
    int i = ID(x);
    c[i] = a[i] + scale * b[i];
}

}

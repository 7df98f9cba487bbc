// The twelve kernels of bench/, in SYCL. blockbits reads an array, since DPC++ has no SYCL 2020 images in kernels.
#include "harness.hpp"

using namespace sycl;

static void edge3(Launch &l, handler &h) {
  auto src = l.in<uint8_t>("src");
  auto dst = l.out<uint8_t>("dst");
  size_t width = l.numbers["width"];
  h.parallel_for(l.groups<2>(), [=](nd_item<2> it) {
    size_t x = it.get_global_id(1) + 1, y = it.get_global_id(0) + 1;
    int sum = 0;
    for (int dy = -1; dy <= 1; dy++)
      for (int dx = -1; dx <= 1; dx++) sum += src[(y + dy) * width + x + dx];
    dst[y * width + x] = clamp(sum - 9 * src[y * width + x], 0, 255);
  });
}

constexpr int side = 11, halo = side / 2;

static constexpr auto emboss() {
  std::array<int, side * side> weights{};
  for (int i = 0; i < side * side; i++) weights[i] = 2 * std::clamp(i / side + i % side - (side - 1), -1, 1);
  return weights;
}

static void conv11(Launch &l, handler &h) {
  auto src = l.in<uint8_t>("src");
  auto dst = l.out<uint8_t>("dst");
  int width = l.numbers["width"], height = l.numbers["height"];
  h.parallel_for(l.range<2>(), [=](id<2> at) {
    constexpr auto weights = emboss();
    int x = at[1], y = at[0];
    if (x < halo || x >= width - halo || y < halo || y >= height - halo) return;
    int sum = 0, tap = 0;
    for (int row = 0; row < side; row++) {
      int i = x - halo + (y - halo + row) * width;
      for (int col = 0; col < side; col++) sum += weights[tap++] * src[i++];
    }
    dst[y * width + x] = clamp(sum, 0, 255);
  });
}

static void blockbits(Launch &l, handler &h) {
  auto pixels = l.in<int>("pixels");
  auto bits = l.out<int>("bits");
  local_accessor<int> best(32, h);
  h.parallel_for(l.groups<2>(), [=](nd_item<2> it) {
    int lane = it.get_local_id(1), top = 0;
    size_t x = it.get_global_id(1), y = it.get_global_id(0) * 32, width = it.get_global_range(1);
    for (int i = 0; i < 32; i++) top = max(top, pixels[(y + i) * width + x]);
    best[lane] = 32 - clz(top);
    group_barrier(it.get_group());
    for (int step = 16; step > 0; step >>= 1) {
      if (lane < step) best[lane] = max(best[lane], best[lane + step]);
      group_barrier(it.get_group());
    }
    if (lane == 0) bits[it.get_group_linear_id()] = best[0];
  });
}

static void lbp(Launch &l, handler &h) {
  auto src = l.in<uint8_t>("src");
  auto hist = l.out<int>("hist");
  int width = l.numbers["width"], height = l.numbers["height"];
  h.parallel_for(l.range<2>(), [=](id<2> at) {
    int x = at[1], y = at[0];
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    const uint8_t *p = &src[y * width + x], c = *p;
    int code = (p[-width - 1] > c) | (p[-width] > c) << 1 | (p[-width + 1] > c) << 2 | (p[1] > c) << 3 |
               (p[width + 1] > c) << 4 | (p[width] > c) << 5 | (p[width - 1] > c) << 6 | (p[-1] > c) << 7;
    int &bin = hist[((y >> 5) * (width >> 5) + (x >> 5)) * 256 + code];
    atomic_ref<int, memory_order::relaxed, memory_scope::device>{bin} += c;
  });
}

static void heat3d(Launch &l, handler &h) {
  auto src = l.in<float>("src");
  auto dst = l.out<float>("dst");
  int n = l.numbers["n"];
  h.parallel_for(l.groups<3>(), [=](nd_item<3> it) {
    int x = it.get_global_id(2), y = it.get_global_id(1), z = it.get_global_id(0), i = (z * n + y) * n + x;
    float c = src[i];
    float around = (x > 0 ? src[i - 1] : c) + (x < n - 1 ? src[i + 1] : c) + (y > 0 ? src[i - n] : c) +
                   (y < n - 1 ? src[i + n] : c) + (z > 0 ? src[i - n * n] : c) + (z < n - 1 ? src[i + n * n] : c);
    dst[i] = 0.4f * c + 0.1f * around;
  });
}

static void triad(Launch &l, handler &h) {
  auto a = l.in<float>("a"), b = l.in<float>("b");
  auto c = l.out<float>("c");
  float scale = l.numbers["scale"];
  h.parallel_for(l.range<1>(), [=](id<1> i) { c[i] = a[i] + scale * b[i]; });
}

static void sgemm(Launch &l, handler &h) {
  constexpr int tile = 16;
  auto a = l.in<float>("a"), b = l.in<float>("b");
  auto c = l.out<float>("c");
  int n = l.numbers["n"];
  local_accessor<float, 2> ta({tile, tile}, h), tb({tile, tile}, h);
  h.parallel_for(l.groups<2>(), [=](nd_item<2> it) {
    int lx = it.get_local_id(1), ly = it.get_local_id(0), col = it.get_global_id(1), row = it.get_global_id(0);
    float sum = 0;
    for (int t = 0; t < n; t += tile) {
      ta[ly][lx] = a[row * n + t + lx];
      tb[ly][lx] = b[(t + ly) * n + col];
      group_barrier(it.get_group());
      for (int k = 0; k < tile; k++) sum += ta[ly][k] * tb[k][lx];
      group_barrier(it.get_group());
    }
    c[row * n + col] = sum;
  });
}

static void nbody(Launch &l, handler &h) {
  auto body = l.in<float4>("body");
  auto accel = l.out<float4>("accel");
  int n = l.numbers["n"];
  h.parallel_for(l.groups<1>(), [=](nd_item<1> it) {
    size_t i = it.get_global_id(0);
    float3 here = body[i].template swizzle<0, 1, 2>(), sum(0);
    for (int j = 0; j < n; j++) {
      float3 d = float3(body[j].template swizzle<0, 1, 2>()) - here;
      float inv = rsqrt(dot(d, d) + 0.01f);
      sum += d * (body[j].w() * inv * inv * inv);
    }
    accel[i] = float4(sum, 0);
  });
}

static void mandelbrot(Launch &l, handler &h) {
  auto steps = l.out<int>("steps");
  int side = l.numbers["side"], limit = l.numbers["limit"];
  h.parallel_for(l.range<2>(), [=](id<2> at) {
    int x = at[1], y = at[0], n = 0;
    float cr = 3.0f * x / side - 2.0f, ci = 3.0f * y / side - 1.5f, zr = 0, zi = 0;
    for (; n < limit && zr * zr + zi * zi <= 4.0f; n++) {
      float next = zr * zr - zi * zi + cr;
      zi = 2 * zr * zi + ci;
      zr = next;
    }
    steps[y * side + x] = n;
  });
}

static float normal_cdf(float d) {
  float k = 1.0f / (1.0f + 0.2316419f * sycl::fabs(d));
  float tail = 0.39894228f * sycl::exp(-0.5f * d * d) * k *
               (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.8212560f + k * 1.3302744f))));
  return d > 0 ? 1.0f - tail : tail;
}

static void options(Launch &l, handler &h) {
  auto spot = l.in<float>("spot"), strike = l.in<float>("strike"), years = l.in<float>("years");
  auto call = l.out<float>("call");
  h.parallel_for(l.range<1>(), [=](id<1> i) {
    const float rate = 0.02f, vol = 0.3f;
    float s = 5 + 25 * spot[i], k = 1 + 99 * strike[i], t = 0.25f + 10 * years[i];
    float spread = vol * sycl::sqrt(t);
    float d = (sycl::log(s / k) + (rate + 0.5f * vol * vol) * t) / spread;
    call[i] = s * normal_cdf(d) - k * sycl::exp(-rate * t) * normal_cdf(d - spread);
  });
}

static void reduce(Launch &l, handler &h) {
  auto src = l.in<float>("src");
  auto sums = l.out<float>("sums");
  local_accessor<float> part(l.groups<1>().get_local_range(), h);
  h.parallel_for(l.groups<1>(), [=](nd_item<1> it) {
    size_t lane = it.get_local_id(0);
    part[lane] = src[it.get_global_id(0)];
    group_barrier(it.get_group());
    for (size_t step = it.get_local_range(0) / 2; step > 0; step /= 2) {
      if (lane < step) part[lane] += part[lane + step];
      group_barrier(it.get_group());
    }
    if (lane == 0) sums[it.get_group(0)] = part[0];
  });
}

static void spmv(Launch &l, handler &h) {
  auto start = l.in<int>("start"), col = l.in<int>("col");
  auto val = l.in<float>("val"), x = l.in<float>("x");
  auto y = l.out<float>("y");
  h.parallel_for(l.range<1>(), [=](id<1> row) {
    float sum = 0;
    for (int j = start[row]; j < start[row + 1]; j++) sum += val[j] * x[col[j]];
    y[row] = sum;
  });
}

int main(int argc, char **argv) {
  measure(argc, argv,
          {{"edge3", edge3}, {"conv11", conv11}, {"blockbits", blockbits}, {"lbp", lbp}, {"heat3d", heat3d},
           {"triad", triad}, {"sgemm", sgemm}, {"nbody", nbody}, {"mandelbrot", mandelbrot}, {"options", options},
           {"reduce", reduce}, {"spmv", spmv}});
}

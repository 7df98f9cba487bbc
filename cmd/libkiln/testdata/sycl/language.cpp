// Vectors, halves, the C++ library, specialisation constants, kernel bundles and printing.
// prints: stream 42 2.5 1, 2 ff
// prints: printf 7 1.50 text
#include <cmath>
#include <complex>
#include <cstring>
#include <optional>
#include <tuple>

#include "harness.hpp"

static bool near(double got, double want) { return std::abs(got - want) <= 2e-5 * std::abs(want); }

static void vectors(queue &q) {
  auto got = each(q, 8, 8, [](nd_item<1> it) {
    float x = it.get_global_id(0) + 1;
    float4 v(x, 2, -3, 4.5f);
    marray<short, 5> m(x);
    half h = half(x) * half(0.25f) + half(1);
    uchar4 bytes = int4(x, 300, -1, 4).convert<uint8_t>();
    float whole;
    float part = modf(x * 1.25f, &whole);
    return std::array<float, 8>{dot(v, float4(v.swizzle<3, 2, 1, 0>())),
                                length(cross(float3(x, 0, 0), float3(0, 2, 0))),
                                float((m * m + short(1))[4]),
                                float(sqrt(h * h)),
                                float(bytes.as<vec<uint32_t, 1>>()[0] & 0xffff),
                                float(select(int4(1), int4(2), v > 3.f)[0] + popcount(int(x))),
                                whole - part,
                                float(v.convert<int, rounding_mode::rtp>().w()) + float(ext::oneapi::bfloat16(x))};
  });
  for (int x = 1; x <= 8; x++) {
    float want[] = {9.f * x - 12, 2.f * x, x * x + 1.f, x * .25f + 1, x + 44 * 256.f,
                    1.f + (x > 3) + __builtin_popcount(x), 2 * std::floor(x * 1.25f) - x * 1.25f, 5.f + x};
    for (int i = 0; i < 8; i++) EXPECT(near(got[x - 1][i], want[i]));
  }
}

static constexpr int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};

// The same on the host and on the device.
static std::array<double, 7> library(int i) {
  std::complex<float> z = std::exp(std::complex<float>(0.1f * i, 1)) / std::complex<float>(2, i);
  int sorted[8], exponent;
  std::memcpy(sorted, primes, sizeof sorted);
  std::memset(sorted, 0, i * sizeof(int));
  for (int *p = sorted; p != sorted + 4; p++) std::swap(*p, sorted[7 - (p - sorted)]);
  std::optional<int> maybe;
  if (i % 2) maybe = primes[i];
  auto [a, b] = std::make_tuple(i, "sequence"[i]);
  switch (i) {
  case 1: a += 10; [[fallthrough]];
  case 2: a *= 3; break;
  case 7: a = std::memcmp(sorted, primes, 4) > 0;
  }
  double mantissa = std::frexp(i + 0.3, &exponent);
  return {std::abs(z), std::sin(i + 1.0) * std::pow(1.5f, i), double(sorted[3]), double(maybe.value_or(-1)),
          double(a + b), mantissa + exponent, std::erf(0.1 + i) + std::fmod(i, 2.5)};
}

static void standard_library(queue &q) {
  auto got = each(q, 8, 4, [](nd_item<1> it) { return library(it.get_global_id(0)); });
  for (int x = 0; x < 8; x++)
    for (int i = 0; i < 7; i++) EXPECT(near(got[x][i], library(x)[i]));
}

struct Weights {
  char shift;
  float taps[2];
  bool negate;
};
constexpr specialization_id<long> trips(2);
constexpr specialization_id<Weights> weights(Weights{1, {1, 2}, false});

static void specialised(queue &q) {
  for (int round = 0; round < 3; round++) {
    buffer<float> b(1);
    q.submit([&](handler &h) {
      accessor out(b, h);
      if (round > 0) h.set_specialization_constant<trips>(5);
      if (round > 1) h.set_specialization_constant<weights>({3, {0.5, 4}, true});
      h.single_task([=](kernel_handler k) {
        Weights w = k.get_specialization_constant<weights>();
        float sum = w.shift;
        for (long i = 0; i < k.get_specialization_constant<trips>(); i++) sum += w.taps[i % 2];
        out[0] = w.negate ? -sum : sum;
      });
    });
    EXPECT(host_accessor(b)[0] == std::array{4.f, 8.f, -12.5f}[round]);
  }
}

class Bundled;

static void bundles(queue &q) {
  auto id = get_kernel_id<Bundled>();
  auto built = link(compile(get_kernel_bundle<bundle_state::input>(q.get_context(), {id})));
  using namespace info::kernel_device_specific;
  kernel k = built.get_kernel(id);
  EXPECT(k.get_info<work_group_size>(q.get_device()) >= 64);
  EXPECT(k.get_info<compile_work_group_size>(q.get_device()).size() == 8);
  EXPECT(k.get_info<max_sub_group_size>(q.get_device()) > 1);
  buffer<int> b(8);
  q.submit([&](handler &h) {
    accessor out(b, h);
    h.use_kernel_bundle(built);
    h.parallel_for<Bundled>(nd_range<2>({2, 4}, {2, 4}), [=](nd_item<2> it) [[sycl::reqd_work_group_size(2, 4)]] {
      out[it.get_local_linear_id()] = it.get_local_id(0);
    });
  });
  EXPECT(host_accessor(b)[4] == 1);
}

static void printing(queue &q) {
  q.submit([&](handler &h) {
    stream out(1024, 256, h);
    h.single_task([=] { out << "stream " << 42 << " " << 2.5f << " " << int2(1, 2) << " " << hex << 255 << endl; });
  });
  q.wait();
  q.single_task([] { ext::oneapi::experimental::printf("printf %d %.2f %s\n", 7, 1.5, "text"); }).wait();
}

int main() {
  queue q;
  for (auto test : {vectors, standard_library, specialised, bundles, printing}) test(q);
  return finish();
}

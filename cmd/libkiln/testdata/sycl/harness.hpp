// What the SYCL test programs share. Each exits with 0 only if all its expectations held.
#include <cstdio>
#include <numeric>
#include <sycl/sycl.hpp>
#include <vector>

using namespace sycl;

static int expectations, failures;

inline void expect_at(bool holds, const char *text, int line) {
  expectations++;
  if (!holds && failures++ < 20) std::printf("line %d: failed: %s\n", line, text);
}
#define EXPECT(...) expect_at((__VA_ARGS__), #__VA_ARGS__, __LINE__)

inline int finish() {
  std::printf("%d expectations, %d failed\n", expectations, failures);
  return failures != 0;
}

inline std::vector<int> counting(size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

// Runs body(out) as a single task, and returns the values that it left.
template <class T, class Body> std::vector<T> task(queue &q, size_t count, Body body) {
  std::vector<T> values(count);
  buffer b(values);
  q.submit([&](handler &h) {
    accessor out(b, h);
    h.single_task([=] { body(out); });
  });
  host_accessor done(b);
  return {done.begin(), done.end()};
}

// Runs out[id] = body(item) over an nd_range, and returns the values.
template <class Body> auto each(queue &q, size_t count, size_t group_size, Body body) {
  using T = decltype(body(std::declval<nd_item<1>>()));
  buffer<T> b(count);
  q.submit([&](handler &h) {
    accessor out(b, h, write_only);
    h.parallel_for(nd_range<1>(count, group_size), [=](nd_item<1> it) { out[it.get_global_id()] = body(it); });
  });
  host_accessor done(b);
  return std::vector<T>(done.begin(), done.end());
}

// Unified shared memory of each kind, pointers inside data, and variables on the device.
#include "harness.hpp"

namespace experimental = ext::oneapi::experimental;

static void kinds(queue &q) {
  int *host = malloc_host<int>(1000, q), *device = malloc_device<int>(1000, q), *shared = malloc_shared<int>(1000, q);
  EXPECT(get_pointer_type(host + 9, q.get_context()) == usm::alloc::host);
  EXPECT(get_pointer_type(device + 9, q.get_context()) == usm::alloc::device);
  EXPECT(get_pointer_type(&failures, q.get_context()) == usm::alloc::unknown);
  EXPECT(get_pointer_device(shared, q.get_context()) == q.get_device());
  std::iota(host, host + 1000, 0);
  event filled = q.fill(device, 3, 1000), cleared = q.memset(shared, 0, 4000);
  q.prefetch(shared, 4000);
  int *end = device + 1000, *none = nullptr;
  event ran = q.parallel_for(range(1000), {filled, cleared}, [=](id<1> i) {
    shared[i] += host[i] * end[-1 - int(i)] + (none ? *none : 1) + (end - device);
  });
  std::vector<int> back(1000);
  q.copy(shared, back.data(), 1000, ran).wait();
  for (int i = 0; i < 1000; i++) EXPECT(back[i] == 3 * i + 1001 && shared[i] == back[i]);
  int *paged = aligned_alloc_shared<int>(4096, 10, q);
  EXPECT(paged && reinterpret_cast<uintptr_t>(paged) % 4096 == 0);
  for (int *p : {host, device, shared, paged}) free(p, q);
}

struct Node {
  int value;
  Node *next;
};

// The host makes a list, a kernel reverses it, and the host follows the pointers that the kernel wrote.
static void list(queue &q) {
  Node **head = malloc_shared<Node *>(1, q);
  *head = nullptr;
  for (int i = 0; i < 50; i++) *head = new (malloc_shared<Node>(1, q)) Node{i, *head};
  q.single_task([=] {
     Node *reversed = nullptr;
     for (Node *n = *head; n;) reversed = std::exchange(n, std::exchange(n->next, reversed));
     *head = reversed;
   }).wait();
  int count = 0;
  for (Node *n = *head; n; free(std::exchange(n, n->next), q)) EXPECT(n->value == count++);
  EXPECT(count == 50);
  free(head, q);
}

struct Span {
  float *data;
  size_t size;
  float &operator[](size_t i) const { return data[i]; }
};

static void captured(queue &q) {
  usm_allocator<float, usm::alloc::shared> allocator(q);
  std::vector<float, decltype(allocator)> a(256, 1, allocator), b(256, 2, allocator), c(256, 0, allocator);
  std::array<Span, 2> inputs{Span{a.data(), 256}, Span{b.data(), 128}};
  float *out = c.data(), *sum = malloc_shared<float>(4, q);
  q.submit([&](handler &h) {
     local_accessor<float> tile(64, h);
     h.parallel_for(nd_range<1>(256, 64), [=](nd_item<1> it) {
       size_t i = it.get_global_id(0);
       float own = 5;
       tile[i % 64] = 7;
       float *any = i % 3 == 0 ? &own : i % 3 == 1 ? &tile[i % 64] : &inputs[i % 2][i % inputs[i % 2].size];
       out[i] = *any;
     });
   }).wait();
  for (int i = 0; i < 256; i++) EXPECT(c[i] == (i % 3 == 0 ? 5 : i % 3 == 1 ? 7 : 1 + i % 2));
  std::fill(sum, sum + 4, 0);
  q.parallel_for(range(256), reduction(span<float, 4>(sum, 4), plus<>()), [=](id<1> i, auto &s) { s[i % 4] += 1; });
  q.wait();
  q.parallel_for(nd_range<1>(256, 64), reduction(sum, plus<>()), [=](nd_item<1> it, auto &s) { s += inputs[1][0]; });
  q.wait();
  EXPECT(sum[0] == 64 + 512 && sum[3] == 64);
  free(sum, q);
}

experimental::device_global<int[4]> counts;
experimental::device_global<float, decltype(experimental::properties(experimental::device_image_scope))> scale;

static void variables(queue &q) {
  float given = 1.5, got = 0;
  int back[4];
  q.copy(&given, scale).wait();
  for (int i = 0; i < 3; i++) q.parallel_for(4, [](id<1> i) { counts[i[0]] += i[0] * scale.get() * 2; }).wait();
  q.single_task([] { scale = counts[1]; }).wait();
  q.memcpy(back, counts).wait();
  q.copy(scale, &got).wait();
  EXPECT(back[0] == 0 && back[3] == 27 && got == 9);
}

int main() {
  queue q;
  for (auto test : {kinds, list, captured, variables}) test(q);
  return finish();
}

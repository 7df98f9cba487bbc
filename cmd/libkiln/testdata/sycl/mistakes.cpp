// The argument chooses a mistake. Its comment gives the checks that find it, and what they say of that line.
#include <cassert>
#include <string>

#include "harness.hpp"

int third(const int *values) {
  return values[2]; // helper, safe: out-of-bounds: read at index 65 is outside buffer "data" (64 elements)
}

int main(int, char **argv) {
  std::string mistake = argv[1];
  queue q;
  auto values = counting(64);
  buffer b(values);
  buffer<float, 2> grid({4, 16});
  int *shared = malloc_shared<int>(64, q), *plain = values.data(), *none = nullptr;
  q.fill(shared, 0, 64).wait();
  if (mistake == "freed") free(shared, q);
  q.submit([&](handler &h) {
    accessor data(b, h);
    accessor cells(grid, h, write_only);
    local_accessor<int> tile(16, h);
    nd_range<1> groups(64, 32);
    if (mistake == "past") h.parallel_for(65, [=](id<1> i) {
      data[i] = 1; // past, safe: out-of-bounds: write at index 64 is outside buffer "data" (64 elements)
    });
    if (mistake == "helper") h.single_task([=] { data[0] = third(&data[63]); });
    if (mistake == "rows") h.parallel_for(range(5, 16), [=](id<2> i) {
      cells[i] = 1; // rows, safe: work-item (4, 0)
    });
    if (mistake == "local") h.parallel_for(groups, [=](nd_item<1> it) {
      tile[it.get_local_id(0)] = 1; // local, safe: out-of-bounds: write at index 16 is outside local accessor "tile"
      group_barrier(it.get_group());
      data[it.get_global_id()] = tile[0];
    });
    if (mistake == "private") h.parallel_for(9, [=](id<1> i) {
      int own[8];
      for (int j = 0; j < 8; j++) own[j] = data[j + 16];
      data[i] = own[i]; // private, safe: out-of-bounds: read at index 8 is outside private array "own" (8 elements)
    });
    if (mistake == "barrier") h.parallel_for(groups, [=](nd_item<1> it) {
      if (it.get_local_id(0) >= 16) return;
      tile[it.get_local_id(0)] = 1;
      group_barrier(it.get_group()); // barrier, safe: barrier-divergence: only 16 of the group's 32
      data[it.get_global_id()] = tile[0];
    });
    if (mistake == "race") h.parallel_for(64, [=](id<1> i) {
      data[0] += i; // race, all: use an atomic_ref
    });
    if (mistake == "unset") h.parallel_for(nd_range<1>(16, 16), [=](nd_item<1> it) {
      data[it.get_global_id()] = tile[it.get_local_id()]; // unset, all: uninitialized
    });
    if (mistake == "shared") h.parallel_for(64, [=](id<1> i) {
      shared[i + 1] = 1; // shared, safe: out-of-bounds
    });
    if (mistake == "freed") h.parallel_for(64, [=](id<1> i) {
      shared[i] = 1; // freed, safe: use-after-free
    });
    if (mistake == "plain") h.parallel_for(64, [=](id<1> i) {
      plain[i] = 1; // plain, safe: with malloc_shared
    });
    if (mistake == "null") h.parallel_for(64, [=](id<1> i) {
      none[i] = 1; // null, safe: null-pointer
    });
    if (mistake == "sum") h.parallel_for(range(65), reduction(shared, plus<>()), [=](id<1> i, auto &sum) {
      sum += data[i]; // sum, safe: in kernel "lambda in main"
    });
    if (mistake == "assert") h.parallel_for(64, [=](id<1> i) {
      assert(data[i] < 60); // assert, safe: data[i] < 60
    });
  });
  if (mistake == "unordered") {
    q.memset(shared, 1, 256);
    q.memcpy(shared + 32, shared, 128); // unordered, all: depends_on
  }
  q.wait();
}

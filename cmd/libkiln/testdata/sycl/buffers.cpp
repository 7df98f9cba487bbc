// Buffers and accessors: ranges, offsets, sub-buffers, local memory, hierarchical kernels and the handler's commands.
#include "harness.hpp"

struct Particle {
  float3 at;
  char tag;
  double mass;
};

struct Scale {
  accessor<int> values;
  int table[4];
  void operator()(id<1> i) const { values[i] *= table[i % 4]; }
};

static void dimensions(queue &q) {
  buffer<int, 3> b({3, 5, 7});
  q.submit([&](handler &h) {
    accessor a(b, h, write_only, no_init);
    h.parallel_for(b.get_range(), [=](item<3> it) { a[it] = it.get_linear_id(); });
  });
  q.submit([&](handler &h) {
    accessor a(b, h, range(2, 2, 3), id(1, 2, 3));
    h.parallel_for(a.get_range(), [=](id<3> i) { a[i[0]][i[1]][i[2]] += 1000; });
  });
  host_accessor a(b);
  for (int i = 0; i < 105; i++) {
    int z = i / 35, y = i / 7 % 5, x = i % 7;
    EXPECT(a[z][y][x] == i + 1000 * (z >= 1 && y >= 2 && y < 4 && x >= 3 && x < 6));
  }
}

// The runtime rounds a large prime range up, and wraps the kernel in a test.
static void rounded(queue &q) {
  auto values = counting(100003);
  {
    buffer b(values), part(b, id(1024), range(2048));
    q.submit([&](handler &h) { h.parallel_for(b.get_range(), Scale{accessor(b, h), {1, 2, 3, 4}}); });
    q.submit([&](handler &h) { h.fill(accessor(part, h, write_only), -1); });
  }
  for (int i = 0; i < 100003; i++) EXPECT(values[i] == (i >= 1024 && i < 3072 ? -1 : i * (i % 4 + 1)));
}

static void transposed(queue &q) {
  auto values = counting(32 * 48);
  buffer<int, 2> from(values.data(), {32, 48}), to({48, 32});
  q.submit([&](handler &h) {
    accessor in(from, h, read_only);
    accessor out(to, h, write_only);
    local_accessor<int, 2> tile({8, 9}, h);
    h.parallel_for(nd_range<2>({32, 48}, {8, 8}), [=](nd_item<2> it) {
      auto y = it.get_local_id(0), x = it.get_local_id(1);
      tile[y][x] = in[it.get_global_id()];
      group_barrier(it.get_group());
      out[it.get_group(1) * 8 + y][it.get_group(0) * 8 + x] = tile[x][y];
    });
  });
  host_accessor out(to);
  for (int i = 0; i < 32 * 48; i++) EXPECT(out[i % 48][i / 48] == i);
}

static void hierarchical(queue &q) {
  buffer<int> b(4 * 16);
  q.submit([&](handler &h) {
    accessor out(b, h);
    h.parallel_for_work_group(range(4), range(16), [=](group<1> g) {
      int shared[16], base = g.get_group_id(0) * 100;
      private_memory<int> own(g);
      g.parallel_for_work_item([&](h_item<1> it) { shared[it.get_local_id(0)] = own(it) = it.get_local_id(0); });
      g.parallel_for_work_item([&](h_item<1> it) { out[it.get_global_id()] = base + shared[15 - own(it)]; });
    });
  });
  host_accessor out(b);
  for (int i = 0; i < 64; i++) EXPECT(out[i] == i / 16 * 100 + 15 - i % 16);
}

static void copied_by_the_group(queue &q) {
  auto values = counting(256);
  {
    buffer b(values);
    q.submit([&](handler &h) {
      accessor a(b, h);
      local_accessor<int> tile(64, h);
      h.parallel_for(nd_range<1>(256, 64), [=](nd_item<1> it) {
        auto from = a.get_multi_ptr<access::decorated::yes>() + it.get_group(0) * 64;
        it.wait_for(it.async_work_group_copy(tile.get_multi_ptr<access::decorated::yes>(), from, 64));
        auto &more = *ext::oneapi::group_local_memory<int[64]>(it.get_group());
        more[it.get_local_id(0)] = tile[63 - it.get_local_id(0)];
        it.barrier();
        a[it.get_global_id()] = more[it.get_local_id(0) ^ 1];
      });
    });
  }
  for (int i = 0; i < 256; i++) EXPECT(values[i] == (i ^ 62));
}

static void structs(queue &q) {
  Particle given{{1, 2, 3}, 'p', 0.5};
  auto made = task<Particle>(q, 5, [=](auto out) {
    for (Particle &p : out) p = given;
    out[3].at *= out[2].at.template swizzle<2, 1, 0>();
    std::swap(out[3], out[4]);
  });
  EXPECT(made[4].at.x() == 3 && made[4].at.y() == 4 && made[3].at.z() == 3 && made[0].tag == 'p' && made[4].mass == .5);
}

static void events(queue &q) {
  queue timed(q.get_device(), {property::queue::enable_profiling(), property::queue::in_order()});
  int copy[2] = {}, seen = 0;
  buffer<int> b(2);
  event e = timed.submit([&](handler &h) {
    accessor a(b, h, write_only);
    h.parallel_for(2, [=](auto i) { a[i] = 7 + i; });
  });
  timed.submit([&](handler &h) { h.copy(accessor(b, h, read_only), copy); });
  timed.submit([&](handler &h) { h.host_task([&] { seen = copy[1]; }); }).wait();
  EXPECT(seen == 8);
  using namespace info::event_profiling;
  EXPECT(e.get_profiling_info<command_start>() <= e.get_profiling_info<command_end>());
}

int main() {
  queue q;
  for (auto test : {dimensions, rounded, transposed, hierarchical, copied_by_the_group, structs, events}) test(q);
  return finish();
}

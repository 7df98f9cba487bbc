// Group algorithms, sub-groups, atomics and reductions.
#include "harness.hpp"

struct Pair {
  int low, high;
};

static void algorithms(queue &q) {
  auto got = each(q, 192, 96, [](nd_item<1> it) {
    auto g = it.get_group();
    int v = it.get_local_id(0);
    return std::array<int, 7>{
        reduce_over_group(g, v, plus<>()),
        inclusive_scan_over_group(g, v, plus<>()),
        exclusive_scan_over_group(g, v, 5, maximum<>()),
        group_broadcast(g, Pair{v, -v}, 7).high,
        any_of_group(g, v == 95) + 2 * all_of_group(g, v < 95) + 4 * none_of_group(g, v < 0),
        int(reduce_over_group(g, v * 0.5, minimum<>()) + reduce_over_group(g, v == 3 ? 4.f : 1.f, multiplies<>())),
        reduce_over_group(g, v + 32, bit_or<>()),
    };
  });
  for (int i = 0; i < 192; i++) {
    int v = i % 96;
    EXPECT(got[i] == std::array<int, 7>{4560, v * (v + 1) / 2, std::max(5, v - 1), -7, 5, 4, 127});
  }
}

static void joint(queue &q) {
  auto values = counting(1000);
  buffer b(values);
  buffer<int> sums(1001);
  q.submit([&](handler &h) {
    accessor in(b, h, read_only);
    accessor out(sums, h);
    h.parallel_for(nd_range<1>(64, 64), [=](nd_item<1> it) {
      joint_inclusive_scan(it.get_group(), &in[0], &in[0] + 1000, &out[0], plus<>());
      int total = joint_reduce(it.get_group(), &in[0], &in[0] + 1000, plus<>());
      if (it.get_group().leader()) out[1000] = total;
    });
  });
  host_accessor out(sums);
  for (int i = 0; i < 1000; i++) EXPECT(out[i] == i * (i + 1) / 2);
  EXPECT(out[1000] == 499500);
}

static void sub_groups(queue &q) {
  buffer<std::array<long, 7>> b(64);
  q.submit([&](handler &h) {
    accessor out(b, h);
    h.parallel_for(nd_range<2>({4, 16}, {2, 16}), [=](nd_item<2> it) [[sycl::reqd_sub_group_size(8)]] {
      auto s = it.get_sub_group();
      long v = it.get_global_linear_id(), lane = s.get_local_linear_id();
      long left = shift_group_left(s, v, 2), right = shift_group_right(s, v, 3);
      out[v] = {long(s.get_local_range()[0] * 10 + s.get_group_id()[0]),
                lane < 6 ? left : -1,
                lane >= 3 ? right : -1,
                select_from_group(s, Pair{0, int(v)}, 7 - lane).high,
                long(permute_group_by_xor(s, float2(v), 1).y()),
                exclusive_scan_over_group(s, 2L, plus<>()),
                long(ext::oneapi::group_ballot(s, lane % 3 == 0).count())};
    });
  });
  host_accessor out(b);
  for (long v = 0; v < 64; v++) {
    long lane = v % 8;
    EXPECT(out[v] == std::array<long, 7>{80 + v / 8 % 4, lane < 6 ? v + 2 : -1, lane >= 3 ? v - 3 : -1, v ^ 7, v ^ 1,
                                         2 * lane, 3});
  }
}

template <class T> using Shared = atomic_ref<T, memory_order::relaxed, memory_scope::device>;

struct Totals {
  int count, least;
  unsigned bits;
  long long wide;
  float sum, most;
  double product;
  int by_groups;
};

static void atomics(queue &q) {
  Totals t{0, 99, 0, 0, 0, 0, 1, 0};
  {
    buffer b(&t, range(1));
    q.submit([&](handler &h) {
      accessor a(b, h);
      local_accessor<int, 0> here(h);
      h.parallel_for(nd_range<1>(1024, 32), [=](nd_item<1> it) {
        int i = it.get_global_id(0);
        Totals &all = a[0];
        Shared<int>(all.count)++;
        Shared<int>(all.least).fetch_min(i - 5);
        Shared<unsigned>(all.bits) |= 1u << i % 20;
        Shared<long long>(all.wide) -= 1LL << 33;
        Shared<float>(all.sum) += 0.5f;
        Shared<float>(all.most).fetch_max(i);
        Shared<double> product(all.product);
        for (double old = product; i % 128 == 0 && !product.compare_exchange_weak(old, old * 2);) continue;
        atomic_ref<int, memory_order::acq_rel, memory_scope::work_group, access::address_space::local_space> ours(here);
        if (it.get_group().leader()) ours = 0;
        group_barrier(it.get_group());
        if (ours.fetch_add(1) == 31) Shared<int>(all.by_groups) += 1;
        atomic_fence(memory_order::seq_cst, memory_scope::device);
      });
    });
  }
  EXPECT(t.count == 1024 && t.least == -5 && t.bits == 0xfffff && t.wide == -(1LL << 43));
  EXPECT(t.sum == 512 && t.most == 1023 && t.product == 256 && t.by_groups == 32);
}

static void reductions(queue &q) {
  auto values = counting(10007);
  long sum = 1;
  float most = 0;
  Pair ends{5, 5};
  {
    buffer b(values);
    buffer sums(&sum, range(1));
    buffer mosts(&most, range(1));
    buffer pairs(&ends, range(1));
    q.submit([&](handler &h) {
      accessor a(b, h, read_only);
      h.parallel_for(b.get_range(), reduction(sums, h, plus<>()), reduction(mosts, h, maximum<>()),
                     [=](id<1> i, auto &s, auto &m) { s += a[i], m.combine(a[i]); });
    });
    q.submit([&](handler &h) {
      accessor a(b, h, read_only);
      auto widen = [](Pair p, Pair r) { return Pair{min(p.low, r.low), max(p.high, r.high)}; };
      h.parallel_for(range(100, 100), reduction(pairs, h, Pair{1 << 30, -1}, widen), [=](item<2> it, auto &p) {
        p.combine({a[it.get_linear_id()], a[it.get_linear_id()]});
      });
    });
  }
  EXPECT(sum == 1 + 10007L * 10006 / 2 && most == 10006 && ends.low == 0 && ends.high == 9999);
}

int main() {
  queue q;
  for (auto test : {algorithms, joint, sub_groups, atomics, reductions}) test(q);
  return finish();
}

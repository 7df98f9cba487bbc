// DPC++'s extensions: images of SYCL 1.2.1, parts of sub-groups, sorting, block transfers and scratch memory.
#include <sycl/ext/oneapi/experimental/group_sort.hpp>

#include "harness.hpp"

using namespace ext::oneapi::experimental;

static void images(queue &q) {
  std::vector<float4> pixels(16), result(16);
  for (int i = 0; i < 16; i++) pixels[i] = float4(i);
  {
    image<2> from(pixels.data(), image_channel_order::rgba, image_channel_type::fp32, range(4, 4));
    image<2> to(result.data(), image_channel_order::rgba, image_channel_type::fp32, range(4, 4));
    sampler smooth(coordinate_normalization_mode::unnormalized, addressing_mode::clamp_to_edge, filtering_mode::linear);
    q.submit([&](handler &h) {
      auto in = from.get_access<float4, access::mode::read>(h);
      auto out = to.get_access<float4, access::mode::write>(h);
      h.parallel_for(range(4, 4), [=](id<2> i) {
        int2 at(i[0], i[1]);
        out.write(at, in.read(at) + in.read(float2(1.f, .5f), smooth) + float(in.get_range()[0]));
      });
    });
  }
  for (int i = 0; i < 16; i++) EXPECT(result[i].x() == i + 4.5f);
}

static void parts_of_sub_groups(queue &q) {
  auto got = each(q, 64, 64, [](nd_item<1> it) {
    auto s = it.get_sub_group();
    int lane = s.get_local_linear_id(), size = s.get_local_linear_range();
    return int2(reduce_over_group(get_ballot_group(s, lane % 2 == 0), 2, plus<>()) - size,
                reduce_over_group(get_fixed_size_group<4>(s), lane % 4, plus<>()));
  });
  for (int2 sums : got) EXPECT(sums.x() == 0 && sums.y() == 6);
}

static void sorting(queue &q) {
  int *p = malloc_shared<int>(64, q);
  for (int i = 0; i < 64; i++) p[i] = i * 37 % 64;
  size_t bytes = default_sorters::joint_sorter<>::memory_required<int>(memory_scope::work_group, 64);
  q.submit([&](handler &h) {
     local_accessor<std::byte> room(bytes, h);
     h.parallel_for(nd_range<1>(16, 16), [=](nd_item<1> it) {
       joint_sort(group_with_scratchpad(it.get_group(), span<std::byte>(&room[0], bytes)), p, p + 64);
     });
   }).wait();
  for (int i = 0; i < 64; i++) EXPECT(p[i] == i);
  free(p, q);
}

static void blocks_and_scratch(queue &q) {
  int *p = malloc_shared<int>(256, q);
  std::iota(p, p + 256, 0);
  q.parallel_for(nd_range<1>(64, 32), [=](nd_item<1> it) [[sycl::reqd_sub_group_size(16)]] {
     int own[4], *block = p + it.get_global_id(0) / 16 * 64;
     group_load(it.get_sub_group(), block, span<int, 4>(own), properties{data_placement_striped});
     for (int &x : own) x *= 2;
     group_store(it.get_sub_group(), span<int, 4>(own), block, properties{data_placement_striped});
   }).wait();
  nd_launch(q, launch_config{nd_range<1>(256, 32), properties{work_group_scratch_size(128)}}, [=](nd_item<1> it) {
    int *scratch = static_cast<int *>(get_work_group_scratch_memory());
    scratch[it.get_local_id(0)] = p[it.get_global_id(0)];
    group_barrier(it.get_group());
    p[it.get_global_id(0)] = scratch[31 - it.get_local_id(0)];
  });
  q.wait();
  for (int i = 0; i < 256; i++) EXPECT(p[i] == 2 * (i ^ 31));
  free(p, q);
}

int main() {
  queue q;
  for (auto test : {images, parts_of_sub_groups, sorting, blocks_and_scratch}) test(q);
  return finish();
}

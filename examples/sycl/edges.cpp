// An edge filter in SYCL. With an argument, it forgets to leave out the picture's border.
#include <iostream>
#include <sycl/sycl.hpp>

int main(int argc, char **) {
  const size_t height = 48, width = 64, border = argc > 1 ? 0 : 1;
  std::vector<uint8_t> pixels(height * width);
  for (size_t y = 16; y < 32; y++) std::fill_n(&pixels[y * width + 16], 32, 200);

  sycl::queue queue;
  sycl::buffer<uint8_t, 2> picture(pixels.data(), {height, width}), edges({height - 2, width - 2});
  queue.submit([&](sycl::handler &h) {
    sycl::accessor src(picture, h, sycl::read_only);
    sycl::accessor dst(edges, h, sycl::write_only);
    h.parallel_for<class find_edges>(edges.get_range(), [=](sycl::id<2> at) {
      size_t y = at[0] + border, x = at[1] + border;
      int around = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
          around += src[y + dy][x + dx];
      dst[at] = std::clamp(around - 9 * src[y][x], 0, 255);
    });
  });
  sycl::host_accessor found(edges);
  std::cout << std::count_if(found.begin(), found.end(), [](int v) { return v > 0; }) << " pixels are on an edge\n";
}

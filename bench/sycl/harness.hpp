// Times one launch that bench/sycl/speed describes. With -DUSM kernels get pointers, and otherwise accessors.
//
// The arguments are the folder of arrays, the kernel, the number of launches, and NAME=NUMBER for each scalar and size.
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <sycl/sycl.hpp>

// Array is memory on the device that starts with the contents of a file.
struct Array {
  sycl::queue q;
  std::vector<char> bytes;
#ifdef USM
  char *memory = sycl::malloc_device<char>(bytes.size(), q);
  template <class T, sycl::access_mode> T *get(sycl::handler &) { return reinterpret_cast<T *>(memory); }
  void upload() { q.copy(bytes.data(), memory, bytes.size()).wait(); }
  void download() { q.copy(memory, bytes.data(), bytes.size()).wait(); }
#else
  sycl::buffer<char> memory{bytes.size()};
  template <class T, sycl::access_mode mode> auto get(sycl::handler &h) {
    return memory.reinterpret<T>().template get_access<mode>(h);
  }
  void upload() {
    q.submit([&](sycl::handler &h) { h.copy(bytes.data(), memory.get_access(h)); }).wait();
  }
  void download() {
    q.submit([&](sycl::handler &h) { h.copy(memory.get_access(h), bytes.data()); }).wait();
  }
#endif
};

// Launch gives a kernel its arguments and its range.
struct Launch {
  std::map<std::string, Array> arrays;
  std::map<std::string, double> numbers;
  std::string output;
  sycl::handler *h;

  template <class T> auto in(const char *name) { return arrays.at(name).get<T, sycl::access_mode::read>(*h); }
  template <class T> auto out(const char *name) {
    return arrays.at(output = name).get<T, sycl::access_mode::read_write>(*h);
  }
  // The script gives sizes in OpenCL's order of dimensions.
  template <int N> sycl::range<N> sizes(std::string name) {
    sycl::range<N> r;
    for (int d = 0; d < N; d++) r[N - 1 - d] = numbers.at(name + std::to_string(d));
    return r;
  }
  template <int N> sycl::range<N> range() { return sizes<N>("global"); }
  template <int N> sycl::nd_range<N> groups() { return {range<N>(), sizes<N>("local")}; }
};

// measure prints the device's name and each launch's time in ms, and writes the output to the file "out".
inline void measure(int argc, char **argv, const std::map<std::string, void (*)(Launch &, sycl::handler &)> &kernels) {
  sycl::queue q;
  Launch l;
  std::filesystem::path folder = argv[1];
  for (auto &file : std::filesystem::directory_iterator(folder)) {
    std::vector<char> bytes(file.file_size());
    std::ifstream(file.path(), std::ios::binary).read(bytes.data(), bytes.size());
    l.arrays.emplace(file.path().filename(), Array{q, std::move(bytes)}).first->second.upload();
  }
  for (std::string pair : std::vector(argv + 4, argv + argc))
    l.numbers[pair.substr(0, pair.find('='))] = std::stod(pair.substr(pair.find('=') + 1));
  std::cout << q.get_device().get_info<sycl::info::device::name>() << "\n";
  for (int left = std::stoi(argv[3]); left > 0; left--) {
    if (!l.output.empty()) l.arrays.at(l.output).upload();
    auto start = std::chrono::steady_clock::now();
    q.submit([&](sycl::handler &h) { kernels.at(argv[2])(l, *(l.h = &h)); }).wait_and_throw();
    std::cout << std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() << "\n";
  }
  Array &result = l.arrays.at(l.output);
  result.download();
  std::ofstream(folder / "out", std::ios::binary).write(result.bytes.data(), result.bytes.size());
}

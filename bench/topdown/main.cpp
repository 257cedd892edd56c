// kernels                        lists the kernels
// kernels NAME CAUSES SECONDS    runs one, and prints the least time of a call
// kernels NAME CAUSES -CALLS     makes exactly so many calls
#include "kernel.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

int main(int argc, char **argv) {
  if (argc != 4) {
    for (const auto &[name, k] : kernels())
      printf("%s %s %u %d\n", name.c_str(), k.set.c_str(), k.causes, k.blend);
    return 0;
  }
  const auto kernel = kernels().at(argv[1]).make();
  kernel->prepare(std::stoul(argv[2]));
  const double limit = std::stod(argv[3]);

  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  volatile uint64_t sink = 0;
  for (double spent = 0;
       limit < 0 ? times.size() < size_t(-limit) : spent < limit;) {
    const auto start = Clock::now();
    sink = sink + kernel->run();
    times.push_back(
        std::chrono::duration<double>(Clock::now() - start).count());
    spent += times.back();
  }
  printf("%.9f\n", *std::min_element(times.begin(), times.end()));
}

#include "network.h"

#include <cstdio>

int main() {
  const Network network = buildNetwork(1 << 18);
  std::printf("%lld\n", static_cast<long long>(drive(network, 1'000'000)));
  describe(network[12]);
}

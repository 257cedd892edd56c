#include "network.h"

#include <cstdio>

void describe(const Junction &junction) {
  const auto &[left, name, right, latitude, longitude, district, toll,
               history] = junction;
  std::printf("%s in %s (%g, %g) %s: to %u and %u for %d\n", name, district,
              latitude, longitude, history, left, right, toll);
}

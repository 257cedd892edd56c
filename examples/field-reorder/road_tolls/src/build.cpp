#include "network.h"

static uint32_t mix(uint32_t value) {
  value *= 2654435761U;
  return (value ^ value >> 15) * 2246822519U >> 8;
}

Network buildNetwork(uint32_t junctions) {
  Network network;
  network.reserve(junctions);
  for (uint32_t i = 0; i < junctions; i++)
    network.push_back({mix(2 * i) % junctions, "crossroads",
                       mix(2 * i + 1) % junctions, 0.5 * i, 0.25 * i, "centre",
                       static_cast<int32_t>(mix(i) % 100), ""});
  return network;
}

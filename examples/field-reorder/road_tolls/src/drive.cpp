#include "network.h"

int64_t drive(const Network &network, long roads) {
  constexpr int Cars = 16;
  uint32_t places[Cars];
  for (int car = 0; car < Cars; car++)
    places[car] = car;
  int64_t tolls = 0;
  for (long road = 0; road < roads; road++)
    // Hot loop
    for (uint32_t &place : places) {
      const Junction &here = network[place];
      tolls += here.toll;
      place = (here.left + here.right + road) % network.size();
    }
  return tolls;
}

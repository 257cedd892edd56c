#include "readings.h"

Readings simulate(std::size_t ticks, std::size_t sensors) {
  Readings readings(ticks, sensors);
  for (std::size_t tick = 0; tick < ticks; ++tick)
    for (std::size_t sensor = 0; sensor < sensors; ++sensor)
      readings(tick, sensor) = static_cast<int>((tick * 37 + sensor) % 251);
  return readings;
}

// Counts each sensor's alarms, in a log that has a row for each tick.
#include "readings.h"

#include <cstdio>

int main() {
  const Readings readings = simulate(6000, 1024);
  for (int limit = 100; limit < 220; limit += 20) {
    long alarms = 0;
    for (std::size_t sensor = 0; sensor < readings.cols(); ++sensor)
      alarms += count_alarms(readings, sensor, limit);
    std::printf("above %d: %ld\n", limit, alarms);
  }
}

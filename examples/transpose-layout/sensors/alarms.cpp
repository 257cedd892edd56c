#include "readings.h"

long count_alarms(const Readings &readings, std::size_t sensor, int limit) {
  long alarms = 0;
  int level = 0;
  // Hot loop
  for (std::size_t tick = 0; tick < readings.rows(); ++tick) {
    level = (level + readings(tick, sensor)) >> 1;
    alarms += level > limit;
  }
  return alarms;
}

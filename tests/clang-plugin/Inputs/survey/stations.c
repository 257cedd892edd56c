#include "survey.h"

void fill(struct station *stations, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    stations[i].reading = (int)(i % 100);
    stations[i].history[0] = 1;
  }
}

long total(const struct station *stations, size_t count) {
  long sum = 0;
  for (size_t i = 0; i < count; ++i)
    sum += stations[i].reading;
  return sum;
}

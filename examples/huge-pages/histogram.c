// Counts events in a table that is far larger than the TLB's reach.
#include "../support.h"

static uint32_t *new_counters(size_t count) {
  uint32_t *counters = calloc(count, sizeof *counters);
  if (!counters)
    exit(1);
  return counters;
}

static void tally(uint32_t *counters, size_t mask, long events) {
  // Hot loop
  for (long event = 0; event < events; ++event)
    ++counters[scatter(event) & mask];
}

int main(int argc, char **argv) {
  const size_t count = 1 << 25;
  uint32_t *counters = new_counters(count);
  tally(counters, count - 1, rounds_to_run(argc, argv, 20000000));
  print_checksum(checksum(0, counters, 1 << 20));
  free(counters);
}

// Sums the valid readings of a long log, half of which is padding.
#include "../support.h"

#ifdef SMALL
enum { READINGS = 1 << 9, ROUNDS = 100000 };
#else
enum { READINGS = 1 << 21, ROUNDS = 40 };
#endif

struct reading {
  char valid;
  int64_t time;
  char unit;
  int64_t value;
  short sensor;
  const char *remark;
  char scale;
};

static int64_t total(const struct reading *log, int64_t since) {
  int64_t sum = 0;
  // Hot loop
  for (int i = 0; i < READINGS; i++)
    sum += log[i].valid * (log[i].time >= since) * log[i].value * log[i].scale;
  return sum;
}

int main(int argc, char **argv) {
  struct reading *log = malloc(READINGS * sizeof(struct reading));
  for (int i = 0; i < READINGS; i++)
    log[i] = (struct reading){i % 9 != 0, i, 'C', noise(i, 0), i % 100, "", 2};
  int64_t sum = 0;
  for (long round = 0; round < rounds_to_run(argc, argv, ROUNDS); round++)
    sum += total(log, round);
  print_checksum(checksum(sum, &log[7].sensor, sizeof(short)));
  free(log);
}

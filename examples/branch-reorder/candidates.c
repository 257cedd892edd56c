// Counts the profiles that are like a given one and are still active.
#include "../support.h"

enum { PROFILES = 4000, TRAITS = 48 };

struct profile {
  int active;
  double traits[TRAITS];
};

static double likeness(const struct profile *a, const struct profile *b) {
  double sum = 0;
  for (int i = 0; i < TRAITS; i++)
    sum += a->traits[i] * b->traits[i];
  return sum;
}

int main(int argc, char **argv) {
  static struct profile all[PROFILES];
  for (int i = 0; i < PROFILES; i++) {
    all[i].active = i % 16 == 0;
    for (int t = 0; t < TRAITS; t++)
      all[i].traits[t] = noise(i, t) / 128.0 - 1;
  }

  uint64_t sum = 0;
  for (long round = rounds_to_run(argc, argv, 2000); round > 0; round--) {
    const struct profile *wanted = &all[round % PROFILES];
    for (int i = 0; i < PROFILES; i++) {
      const struct profile *other = &all[i];
      // Hot test
      if (likeness(other, wanted) > -2 && other->active)
        sum = checksum(sum, &i, sizeof i);
    }
  }
  print_checksum(sum);
}

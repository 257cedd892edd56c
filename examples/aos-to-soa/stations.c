/* Old C: a global table, a macro for its end, and a pointer that walks it. */
#include "../support.h"

#define NSTATIONS 262144
#define END (table + NSTATIONS)

struct station {
  char name[20];
  int reading, limit;
  double lat, lon;
  long serial;
};

struct station table[NSTATIONS];

static int alarms(int margin) {
  register struct station *sp;
  int n = 0;

  // Hot loop
  for (sp = table; sp < END; sp++)
    if (sp->reading + margin > sp->limit + 200)
      n++;
  return n;
}

int main(int argc, char **argv) {
  long total = 0, round;
  int i;

  for (i = 0; i < NSTATIONS; i++) {
    strcpy(table[i].name, i % 2 ? "north" : "south");
    table[i].reading = noise(i, 0);
    table[i].limit = noise(i, 1);
    table[i].serial = i;
  }
  for (round = rounds_to_run(argc, argv, 900); round > 0; round--)
    total += alarms((int)(round % 50));
  printf("%ld %s\n", total, table[7].name);
  return 0;
}

#include "table.h"

#include <stdio.h>

void report(const struct table *t) {
  for (uint32_t at = 0; at < 16; at++)
    if (t->slots[at].key != 0)
      printf("%s\n", t->slots[at].description);
}

#include "table.h"

#include <inttypes.h>
#include <stdio.h>

int main(void) {
  const uint32_t keys = 100000;
  struct table t;
  if (!table_init(&t, 18))
    return 1;
  for (uint32_t key = 1; key <= keys; key++) {
    struct route *added = table_add(&t, key, key % 13);
    snprintf(added->description, sizeof added->description, "net %u", key);
  }
  printf("%" PRIu64 "\n", table_forward(&t, keys, 30000000));
  report(&t);
  table_free(&t);
  return 0;
}

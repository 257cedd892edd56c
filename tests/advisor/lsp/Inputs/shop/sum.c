#include "item.h"

double sum(const struct item *items, int count) {
  double total = 0;
  for (int i = 0; i < count; i++)
    total += items[i].price;
  return total;
}

#include "item.h"

void add(int amount);
extern int table[2048][2048];

int main(int count, char **names) {
  struct item items[2] = {{1, 2.5, 3}, {4, 5.5, 6}};
  add(names[0] != 0);
  return sum(items, count) != 2.5 || table[1][2] != 5;
}

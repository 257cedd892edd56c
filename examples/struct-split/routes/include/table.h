#ifndef TABLE_H
#define TABLE_H

#include <stddef.h>
#include <stdint.h>

/* A hash table with open addressing. A key of zero marks a free slot. */
struct route {
  uint32_t key;
  char description[100];
  uint32_t hop;
  uint64_t added, expires;
};

struct table {
  struct route *slots;
  uint32_t mask;
};

int table_init(struct table *t, unsigned bits);
struct route *table_add(struct table *t, uint32_t key, uint32_t hop);
uint64_t table_forward(const struct table *t, uint32_t keys, long packets);
void table_free(struct table *t);
void report(const struct table *t);

#endif

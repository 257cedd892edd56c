#include "table.h"

#include <stdlib.h>

static uint32_t hash(uint32_t key) { return key * 2654435761U >> 7; }

int table_init(struct table *t, unsigned bits) {
  t->mask = (1U << bits) - 1;
  t->slots = calloc(t->mask + 1, sizeof(struct route));
  return t->slots != NULL;
}

struct route *table_add(struct table *t, uint32_t key, uint32_t hop) {
  uint32_t at = hash(key) & t->mask;
  while (t->slots[at].key != 0)
    at = (at + 1) & t->mask;
  t->slots[at].key = key;
  t->slots[at].hop = hop;
  return &t->slots[at];
}

uint64_t table_forward(const struct table *t, uint32_t keys, long packets) {
  uint64_t hops = 0;
  uint32_t state = 1;
  // Hot loop
  while (packets-- > 0) {
    state = state * 1664525 + 1013904223;
    const uint32_t key = (state >> 8) % keys + 1;
    uint32_t at = hash(key) & t->mask;
    while (t->slots[at].key != key)
      at = (at + 1) & t->mask;
    hops += t->slots[at].hop;
  }
  return hops;
}

void table_free(struct table *t) { free(t->slots); }

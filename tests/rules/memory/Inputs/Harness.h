/* Data for the cases, and a hash of it. C and C++ alike. */
#pragma once

#include <stdio.h>
#include <string.h>

static unsigned long long State = 1;

static inline int nextNumber(void) {
  State = State * 6364136223846793005ULL + 1442695040888963407ULL;
  return (int)(State >> 40) % 2001 - 1000;
}

/* Sums of these round, so their order shows. */
#define FILL(Pointer, Count)                                                   \
  for (size_t At = 0; At < (size_t)(Count); ++At)                              \
  (Pointer)[At] = (__typeof__(+(Pointer)[0]))(nextNumber() / 7.0)

static inline void show(const char *Name, const void *Data, size_t Bytes) {
  unsigned long long Hash = 0;
  for (size_t At = 0; At < Bytes; ++At)
    Hash = (Hash ^ ((const unsigned char *)Data)[At]) * 1099511628211ULL;
  printf("%s %llx\n", Name, Hash);
}

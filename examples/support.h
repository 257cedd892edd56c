// What the example programs share: their one argument, input and a checksum.
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// `program 4` does four times the usual number of rounds.
static inline long rounds_to_run(int argc, char **argv, long usual) {
  return argc > 1 ? usual * strtol(argv[1], NULL, 10) : usual;
}

// A value from 0 to 255 that looks random and is the same on every run.
static inline int noise(size_t row, size_t column) {
  uint32_t mixed = (uint32_t)(row * 40503 + column) * 2654435761U;
  return (int)((mixed ^ (mixed >> 15)) * 2246822519U >> 24);
}

// A 32-bit value that looks random and is the same on every run.
static inline uint32_t scatter(uint64_t index) {
  const uint64_t mixed = (index + 1) * 0x9e3779b97f4a7c15U;
  return (uint32_t)((mixed ^ (mixed >> 31)) * 0xbf58476d1ce4e5b9U >> 32);
}

// Each step can be undone, so a change to any one bit changes the result.
static inline uint64_t checksum(uint64_t sum, const void *data, size_t size) {
  for (size_t at = 0; at < size; at += sizeof sum) {
    uint64_t word = 0;
    if (size - at >= sizeof word)
      memcpy(&word, (const char *)data + at, sizeof word);
    else
      memcpy(&word, (const char *)data + at, size - at);
    sum = (sum ^ (sum >> 32) ^ word) * 0x9e3779b97f4a7c15U;
  }
  return sum;
}

static inline void print_checksum(uint64_t sum) {
  printf("%016" PRIx64 "\n", sum);
}

// A period of ordinary compiled code, and of the C library's.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { Count = 24 };
static int numbers[Count];
static double matrix[8][8];
extern __thread uint64_t threadData[4];

static int compare(const void *a, const void *b) {
  return *(const int *)a - *(const int *)b;
}

static uint64_t interpret(int operation, uint64_t x) {
  switch (operation % 7) {
  case 0:
    return x * 3;
  case 1:
    return x ^ threadData[1];
  case 2:
    return x + numbers[x % Count];
  case 3:
    return threadData[1] = x;
  case 4:
    return x / 7;
  case 5:
    return x + (uint64_t)matrix[x % 8][1];
  default:
    return ~x;
  }
}

uint64_t period(void) {
  uint64_t digest = threadData[1] = 1;
  for (int i = 0; i < Count; i++)
    numbers[i] = i * 37 % 29;
  qsort(numbers, Count, sizeof *numbers, compare);
  for (int j = 0; j < 8; j++)
    for (int i = 0; i < 8; i++)
      matrix[i][j] = numbers[i + j];
  for (int i = 0; i < Count; i++)
    digest = interpret(numbers[i], digest);
  char text[64];
  snprintf(text, sizeof text, "%d and %s", numbers[5], "more");
  return digest + strlen(text);
}

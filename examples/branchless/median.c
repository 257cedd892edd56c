// Finds a median by partitioning, as quicksort does.
#include "../support.h"

static void swap(int *a, int *b) {
  int saved = *a;
  *a = *b;
  *b = saved;
}

static size_t partition(int *values, size_t first, size_t last) {
  const int pivot = values[last];
  size_t boundary = first;
  // Hot loop
  for (size_t i = first; i < last; i++) {
    if (values[i] < pivot) {
      swap(&values[boundary], &values[i]);
      boundary++;
    }
  }
  swap(&values[boundary], &values[last]);
  return boundary;
}

static int median(int *values, size_t count) {
  for (size_t first = 0, last = count - 1;;) {
    const size_t at = partition(values, first, last);
    if (at == count / 2)
      return values[at];
    if (at < count / 2)
      first = at + 1;
    else
      last = at - 1;
  }
}

int main(int argc, char **argv) {
  enum { count = 50001 };
  static int values[count];
  uint64_t sum = 0, state = 1;
  for (long round = 0; round < rounds_to_run(argc, argv, 700); round++) {
    for (size_t i = 0; i < count; i++) {
      state = state * 6364136223846793005U + 1;
      values[i] = (int)(state >> 33);
    }
    sum = sum * 31 + (uint64_t)median(values, count);
  }
  print_checksum(sum);
  return 0;
}

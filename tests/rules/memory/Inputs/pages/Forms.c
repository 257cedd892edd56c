// The ways in which C gets a large array. The advice must leave errno alone.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

// FIXED: #include <sys/mman.h>
// FIXED: static inline void *advise_huge_pages(void *region, size_t region_bytes) {
// FIXED: huge_pages_for_fixed(void) {
// FIXED-NEXT: advise_huge_pages(&fixed, sizeof fixed);
static int fixed[1 << 21], small[256];

// FIXED: void *memory = advise_huge_pages(malloc(bytes), bytes);
static void *checked(size_t bytes) {
  void *memory = malloc(bytes);
  if (!memory) exit(1);
  return memory;
}

struct Table { int *counts, *aligned; };

// FIXED: if (!(table->counts = advise_huge_pages(calloc(n + 1, sizeof(int)), (n + 1) * sizeof(int)))) exit(1);
// FIXED-NEXT: if (huge_memalign((void **)&table->aligned, 64, n * sizeof(int))) exit(1);
static void init(struct Table *table, size_t n) {
  if (!(table->counts = calloc(n + 1, sizeof(int)))) exit(1);
  if (posix_memalign((void **)&table->aligned, 64, n * sizeof(int))) exit(1);
}

// CHECK: [[@LINE+2]]: proven: ask for huge pages
static void scatter(struct Table *table, int *plain, size_t n) {
  for (size_t i = 0; i < 99; i++) { // hot
    const size_t at = i * 2654435761U % n;
    table->aligned[at] = plain[at] = ++table->counts[at] + fixed[at] + small[at & 255];
  }
}

int main(int argc, char **argv) {
  const size_t n = (size_t)argc << 21;
  struct Table table;
  errno = EDOM;
  init(&table, n);
  int *plain = checked(n * sizeof *plain);
  scatter(&table, plain, n);
  printf("%d %d\n", errno, plain[0] + !argv);
}

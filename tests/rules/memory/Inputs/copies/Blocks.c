// Blocks from malloc that one iteration can leave to the next.
#include <stdio.h>
#include <stdlib.h>

static int fixed(size_t n) {
  // CHECK: [[@LINE+6]]: proven: reuse 'sums' in each iteration
  // FIXED:      long *sums = NULL;
  // FIXED:      if (!sums)
  // FIXED-NEXT:   sums = malloc(n * sizeof *sums);
  // FIXED:      {{^}}  }
  // FIXED-NEXT: free(sums);
  for (int round = 0; round < 3; ++round) {
    long *sums = malloc(n * sizeof *sums); // copies
    if (!sums)
      return 1;
    sums[n - 1] = round;
    printf("%ld\n", sums[n - 1]);
    free(sums);
  }
  return 0;
}

static void varying(void) {
  // CHECK: [[@LINE+3]]: proven: reuse 'counts'
  // FIXED: if (!counts || counts_size < (size_t)(n % 5 + 1) * sizeof(int)) {
  // FIXED: memset(counts, 0,
  for (int n = 0; n < 12; ++n) {
    int *counts = calloc(n % 5 + 1, sizeof(int)); // copies
    printf("%d\n", ++counts[n % 5] + counts[0]++);
    free(counts);
  }
}

static void kept(char **last) {
  // CHECK: [[@LINE+1]]: advice: this leaves the loop or skips the release
  for (int i = 0; i < 3; ++i) {
    char *text = malloc(8); // copies
    text[0] = (char)i;
    if (i == 1) {
      *last = text;
      continue;
    }
    free(text);
  }
  // CHECK: [[@LINE+1]]: advice: 'text' is not a plain pointer that stays
  for (int i = 0; i < 3; ++i) {
    char *text = malloc(8); // copies
    char *smaller = realloc(text, 4);
    text = smaller ? smaller : text;
    free(text);
  }
}

struct Big {
  long numbers[64];
};
static long first(struct Big big) { return big.numbers[0]; }

int main(void) {
  char *last = NULL;
  const struct Big big = {{1}};
  varying();
  kept(&last);
  // CHECK: [[@LINE+1]]: advice: C has no references
  printf("%d %ld\n", *last, first(big)); // copies
  return fixed(4);
}

// Loops in which a careless look-ahead would read out of bounds, or trap. Each
// runs on data that would make it do so.
#include <limits.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 100, BIG = 1 << 17 };
static long table[BIG];
static jmp_buf out;

static int *indices(int n) {
  int *all = malloc(n * sizeof *all);
  for (int i = 0; i < n; i++) all[i] = i * 7919 % N;
  return all;
}

// CHECK: [[@LINE+3]]: assumed
long sentinel(const int *index, int most) {
  long sum = 0;
  for (int i = 0; i < most; i++) { // hot
    if (index[i] < 0) break;
    sum += table[index[i]];
  }
  return sum;
}

// CHECK: [[@LINE+3]]: assumed
long secondTest(const int *index, int most) {
  long sum = 0;
  for (int i = 0; i < most && index[i] >= 0; i++) sum += table[index[i]]; // hot
  return sum;
}

static void require(int holds) { if (!holds) longjmp(out, 1); }

// CHECK: [[@LINE+2]]: assumed
void leavesInCallee(const int *index, int most) {
  for (int i = 0; i < most; i++) { // hot
    require(index[i] >= 0);
    table[index[i]]++;
  }
}

// CHECK: [[@LINE+3]]: assumed
long shrinks(const int *index, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) { // hot
    if (index[i + 1] < 0) n = i;
    sum += table[index[i]];
  }
  return sum;
}

// CHECK: [[@LINE+4]]: advice: the loop writes the indices that later iterations read
long writesIndices(int *index, const int *links, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) index[i + 1] = INT_MAX;
  for (int i = 0; i < n; i++) { // hot
    index[i + 1] = i;
    sum += table[links[index[i]]];
  }
  return sum;
}

// Only the first level is proven, since `later` is `index + 1`.
// CHECK: [[@LINE+4]]: proven: prefetch 16 iterations ahead
long aliased(const int *index, int *later, const int *links, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) later[i] = INT_MAX;
  for (int i = 0; i < n; i++) { // hot
    later[i] = i;
    sum += table[links[index[i]]];
  }
  return sum;
}

// CHECK: [[@LINE+4]]: proven
// FIXED: if (n - i > 16 && divisors[i + 16] != 0) {
long divides(const int *divisors, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) // hot
    if (divisors[i] != 0) sum += table[100000 / divisors[i]];
  return sum;
}

// CHECK: [[@LINE+3]]: advice: whether a later iteration gets past this
long guardIsCarried(const int *index, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) { // hot
    if (sum < 50) sum += table[index[i]] + 10;
  }
  return sum;
}

static unsigned draws;
static unsigned draw(unsigned seed) { return (seed + ++draws) * 2654435761U % BIG; }

// CHECK: [[@LINE+3]]: advice: the address comes from code with effects
long hashHasEffects(const int *index, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) sum += table[draw(index[i])]; // hot
  return sum + draws;
}

// CHECK: [[@LINE+3]]: advice: each iteration gets this from the one before
long chase(const int *next, int n) {
  int at = 1;
  for (int i = 0; i < n; i++) at = next[at]; // hot
  return at;
}

// CHECK: [[@LINE+3]]: advice: the loop has no counter
long skips(const int *index, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) { // hot
    sum += table[index[i]];
    if (sum & 1) i += 3;
  }
  return sum;
}

// CHECK: [[@LINE+3]]: proven
long nearTheTop(const int *index) {
  long sum = 0;
  for (int i = INT_MAX - 20; i < INT_MAX; i++) sum += table[index[INT_MAX - i]]; // hot
  return sum;
}

// The last rows are not run, and have no columns. So it stays within a row.
// CHECK: [[@LINE+6]]: proven
// FIXED: if (j + 16LL < start[r + 1]) {
long someRows(const int *start, const int *column, int rows) {
  long sum = 0;
  for (int r = 0; r < rows; r++) {
    if (r == 2) break;
    for (int j = start[r]; j < start[r + 1]; j++) sum += table[column[j]]; // hot
  }
  return sum;
}

// A row ends at its mark, and what follows that is rubbish.
// CHECK: [[@LINE+3]]: proven: prefetch 16 iterations
long endedRows(const int *start, const int *column, const int *links, int rows) {
  long sum = 0;
  for (int r = 0; r < rows; r++)
    for (int j = start[r]; j < start[r + 1]; j++) { // hot
      if (column[j] < 0) break;
      sum += table[links[column[j]]];
    }
  return sum;
}

// CHECK: [[@LINE+3]]: advice: this is volatile
long device(const volatile int *index, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) sum += table[index[i]]; // hot
  return sum;
}

// CHECK: [[@LINE+3]]: advice: other builds may compile the loop with other code
long conditional(const int *index, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) { // hot
#ifdef STOP
    if (index[i] < 0) break;
#endif
    sum += table[index[i]];
  }
  return sum;
}

int main(void) {
  for (int i = 0; i < BIG; i++) table[i] = i % 97;
  int *ended = indices(N), *plain = indices(N), *few = indices(6), start[] = {0, 50, N, 5000};
  ended[N - 1] = -1;
  printf("%ld %ld %ld\n", sentinel(ended, 5000), secondTest(ended, 5000), shrinks(ended, 5000));
  if (!setjmp(out)) leavesInCallee(ended, 5000);
  int *written = indices(N + 1);
  printf("%ld %ld\n", writesIndices(written, plain, N), aliased(written, written + 1, plain, N));
  int *zeroes = indices(N);
  zeroes[60] = 0;
  printf("%ld %ld %ld\n", divides(zeroes, N), guardIsCarried(few, N), hashHasEffects(plain, N));
  printf("%ld %ld %ld\n", chase(plain, N), skips(plain, N), nearTheTop(plain));
  plain[55] = -1, plain[80] = INT_MAX;
  printf("%ld\n", endedRows(start, plain, indices(N), 2));
  plain[55] = plain[80] = 0;
  printf("%ld %ld %ld\n", someRows(start, plain, 3), device(plain, N), conditional(plain, N));
}

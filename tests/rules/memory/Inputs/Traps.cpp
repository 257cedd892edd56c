// Nests in which swapping the loops would be wrong. Each breaks one condition.
// Those that get a guarded edit are run on inputs that fail the guard.
#include "Harness.h"

#include <atomic>
#include <cstdlib>
#include <vector>

constexpr int N = 24;
double A[N][N], B[N][N];
int Cells[N][N], Calls;
volatile long Device;

void diagonalDependence() {
  // CHECK: [[@LINE+1]]: advice: 'A[i - 1][j + 1]' may read what another
  for (int j = 0; j < N - 1; j++)
    for (int i = 1; i < N; i++)
      A[i][j] = A[i - 1][j + 1] + 1;
}

void unknownDistance(size_t shift) {
  // CHECK: [[@LINE+1]]: advice: {{.*}} may read what another
  for (size_t j = 1; j < N; j++)
    for (size_t i = 1; i < N - 1; i++)
      A[i + shift][j] = A[i][j - 1] + 1;
}

void inPlaceTranspose() {
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      A[i][j] = A[j][i] * 0.5 + B[i][j] + Cells[i][j];
}

void rowsTooShort(double *a, int n) {
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < 2 * n; j++)
    for (int i = 0; i < n; i++)
      a[i * n + j] = a[i * n + j] * 0.5 + i;
}

void flattenedRows() {
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N - 1; i++)
      A[i][j] += (&A[0][0])[(i + 1) * N + j / 2];
}

double floatingSum() {
  double sum = 0;
  // CHECK: [[@LINE+1]]: assumed: {{.*}}'sum' is accumulated in another order
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      sum += A[i][j];
  return sum;
}

unsigned rollingHash() {
  unsigned hash = 0;
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      hash = hash * 31 + Cells[i][j];
  return hash;
}

unsigned mixedOperators() {
  unsigned mix = 1;
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++) {
      mix += Cells[i][j];
      mix ^= 5;
    }
  return mix;
}

int firstMaximum() {
  int best = 0, where = 0;
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      if (Cells[i][j] > best) {
        best = Cells[i][j];
        where = i;
      }
  return where;
}

int truncatingSum() {
  int sum = 0;
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      sum += A[i][j];
  return sum;
}

int lastMatch() {
  int last = 0;
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      if (Cells[i][j] > 0)
        last = Cells[i][j];
  return last;
}

void runningIndex(double *out) {
  int next = 0;
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      out[next++] = A[i][j];
}

void scatter(double *out) {
  // CHECK: [[@LINE+1]]: advice: different iterations may write the same
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      out[Cells[i][j] & 7] = A[i][j];
}

int earlyReturn() {
  // CHECK: [[@LINE+1]]: advice: this leaves the loop early
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      if (Cells[i][j] > 100)
        return i;
  return -1;
}

void earlyBreak() {
  // CHECK: [[@LINE+1]]: advice: this loop can end early
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++) {
      if (Cells[i][j] > 100)
        break;
      A[i][j] += 1;
    }
}

void skippedColumn() {
  // CHECK: [[@LINE+1]]: advice: a 'continue' in this loop
  for (int j = 0; j < N; j++) {
    if (Cells[0][j] > 0)
      continue;
    for (int i = 0; i < N; i++)
      A[i][j] += 1;
  }
}

void libraryCall() {
  // CHECK: [[@LINE+1]]: advice: this calls 'rand'
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      Cells[i][j] = rand() % 200;
}

inline int stamp() { return ++Calls; }

void hiddenCounter() {
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      B[i][j] = stamp();
}

void appending(std::vector<double> &out) {
  // CHECK: [[@LINE+1]]: advice: different iterations may write the same
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      out.push_back(A[i][j]);
}

void growingBound(std::vector<double> &out) {
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < N; j++) {
    double sum = 0;
    for (size_t i = 0; i < out.size() % N; i++)
      sum += A[i][j];
    out.push_back(sum);
  }
}

void appendingAndWriting(std::vector<int> &out) {
  // CHECK: [[@LINE+1]]: advice: this may run out of memory
  for (int j = 0; j < N; j++) {
    for (int i = 0; i < N; i++)
      A[i][j] += 1;
    out.push_back(j);
  }
}

void volatileSum() {
  // CHECK: [[@LINE+1]]: advice: this is volatile
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      Device = Device + Cells[i][j];
}

void atomicStores(std::atomic<int> &progress) {
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      progress.store(Cells[i][j]);
}

void throwsOnData() {
  // CHECK: [[@LINE+1]]: advice: this may throw
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++) {
      if (Cells[i][j] > 150)
        throw i;
      A[i][j] = 0;
    }
}

void changingBound() {
  int rows = N;
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < N; j++)
    for (int i = 0; i < rows; i++)
      if (A[i][j] > 120)
        rows--;
  Calls += rows;
}

void raggedColumns(const int *heights) {
  // CHECK: [[@LINE+1]]: advice: the bounds of this loop depend on 'j'
  for (int j = 0; j < N; j++)
    for (int i = 0; i < heights[j]; i++)
      A[i][j] += 1;
}

void carriedAcrossColumns() {
  double carry = 0;
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < N; j++) {
    for (int i = 0; i < N; i++)
      A[i][j] += carry;
    carry = A[N - 1][j];
  }
}

void backwardSibling() {
  // CHECK: [[@LINE+1]]: advice
  for (int j = 1; j < N; j++) {
    for (int i = 0; i < N; i++)
      A[i][j] += B[N - 1][j - 1];
    for (int i = 0; i < N; i++)
      B[i][j] = A[i][j] / 2;
  }
}

void shadowedBound(int n) {
  // CHECK: [[@LINE+1]]: advice: 'n' names two different things
  for (int j = 0; j < n; j++)
    for (int n = 0; n < N; n++)
      A[n][j] += n;
}

void inactiveBranch() {
  // CHECK: [[@LINE+1]]: advice: the loops contain a preprocessor directive
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++) {
#ifdef TRACE
      printf("%g\n", A[i][j]);
#endif
      A[i][j] += 1;
    }
}

void parallelColumns() {
  // CHECK: [[@LINE+2]]: advice: the pragma on this loop
#pragma omp parallel for
  for (int j = 0; j < N; j++)
    for (int i = 1; i < N; i++)
      A[i][j] += A[i - 1][j];
}

template <typename T> T anySum(T (&cells)[N][N]) {
  T sum = 0;
  // CHECK: [[@LINE+1]]: advice: this code is also compiled with other types
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      sum += cells[i][j];
  return sum;
}

void remainderLoop(int n) {
  int i;
  // CHECK: [[@LINE+1]]: advice: this loop's header uses 'i'
  for (int j = 0; j < N; j++) {
    for (i = 0; i + 1 < n; i += 2)
      A[i][j] += A[i + 1][j];
    Cells[0][j] = i;
  }
}

void stateInHeader() {
  // CHECK: [[@LINE+1]]: advice: this loop's header declares more
  for (int j = 0; j < N; j++)
    for (int i = 0; auto &row : A)
      row[j] += i++;
}

inline int countedRows() {
  Calls++;
  return N;
}

void effectInHeader() {
  // CHECK: [[@LINE+1]]: advice: this changes memory each time
  for (int j = 0; j < N; j++)
    for (int i = 0; i < countedRows(); i++)
      A[i][j] += 1;
}

void noLimit(int cols, size_t limit) {
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < cols && static_cast<size_t>(j) < limit; j++) {
    double sum = 0;
    for (int i = 0; i < N; i++)
      sum += A[i][j];
    B[0][j] = sum / 2;
  }
}

void hiddenObject() {
  // CHECK: [[@LINE+1]]: advice: 'sum' is carried
  for (int j = 0; j < N; j++) {
    auto &&sum = 0.0;
    for (int i = 0; i < N; i++)
      sum += A[i][j];
    B[0][j] = sum;
  }
}

void staticLocal(int *cells) {
  // CHECK: [[@LINE+1]]: advice: a copy of the loop would have a static
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++) {
      static unsigned total;
      total += cells[i * N + j];
      Calls = static_cast<int>(total);
    }
}

using AnyFloat [[gnu::may_alias]] = float;

void mayAlias(AnyFloat *to, const int *from) {
  // CHECK: [[@LINE+1]]: advice: this has a type that may alias
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      to[i * N + j] = static_cast<float>(from[i * N + j]);
}

#define LOG(value)

void droppedUse() {
  // CHECK: [[@LINE+1]]: advice: a macro names 'sum' but drops it
  for (int j = 0; j < N; j++) {
    double sum = 0;
    for (int i = 0; i < N; i++)
      sum += A[i][j];
    LOG(sum);
    B[0][j] = sum / 2;
  }
}

void runningOffset(double *cells, int cols) {
  // CHECK: [[@LINE+1]]: advice
  for (int j = 0; j < cols; j++) {
    int at = j;
    for (int i = 0; i < N; i++) {
      cells[at] = cells[at] * 2 + i;
      at += i % 2 ? cols : 1;
    }
  }
}

double oneColumn(int j) {
  double sum = 0;
  // CHECK: [[@LINE+1]]: advice: the loop that moves along the rows is in a caller
  for (int i = 0; i < N; i++)
    sum += A[i][j];
  return sum;
}

void unboundedBand(int band) {
  // CHECK: [[@LINE+1]]: proven
  for (int j = 0; j < N; j++)
    for (int i = j > band ? j - band : 0; i < N; i++)
      A[i][j] += 1;
}

void sentinelLimit(double *to, const double *from, long n, long limit) {
  // CHECK: [[@LINE+1]]: guarded
  for (long j = 0; j < n && j <= limit; j++)
    for (long i = 0; i < n; i++)
      to[i * n + j] = from[i * n + j] + 1;
}

void overlappingArguments(double *to, const double *from, int n) {
  // CHECK: [[@LINE+1]]: guarded
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      to[i * n + j] = from[i * n + j] + 1;
}

void sharedRows(double **rows) {
  // CHECK: [[@LINE+1]]: guarded
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      rows[i][j] = rows[i][j] * 0.5 + i;
}

void factorInArray(const double &factor) {
  // CHECK: [[@LINE+1]]: guarded
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      A[i][j] *= factor;
}

void boundInArray(int *cells, const int &rows) {
  // CHECK: [[@LINE+1]]: guarded
  for (int j = 0; j < N; j++)
    for (int i = 0; i < rows; i++)
      cells[i * N + j] = 3;
}

int overflowingOrder(int (&cells)[N][N]) {
  int sum = 0;
  // CHECK: [[@LINE+1]]: proven: {{.*}}unsigned
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      sum += cells[i][j];
  return sum;
}

int main() {
  double *rows[N];
  for (int i = 0; i < N; i++) {
    FILL(A[i], N);
    FILL(B[i], N);
    rows[i] = &B[0][0] + i % 3;
  }
  static double pool[2 * N * N];
  overlappingArguments(pool + N - 1, pool, N);
  sentinelLimit(pool + N - 1, pool, N, __LONG_MAX__);
  sharedRows(rows);
  unboundedBand(2'147'483'647);
  factorInArray(A[3][2]);
  static int cells[N * N];
  cells[2 * N + 1] = N;
  boundInArray(cells, cells[2 * N + 1]);
  // In column order, the sum goes up and down without leaving its range.
  for (int j = 0; j < N; j++) {
    Cells[0][j] = 2'000'000'000;
    Cells[1][j] = -2'000'000'000;
  }
  printf("%d %d %g\n", overflowingOrder(Cells), anySum(Cells), anySum(A));
  show("pool", pool, sizeof pool);
  show("cells", cells, sizeof cells);
  show("A", A, sizeof A);
  show("B", B, sizeof B);
}

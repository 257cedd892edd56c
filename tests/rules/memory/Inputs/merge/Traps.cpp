// Arrays that look parallel, but that the program can tell apart.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

constexpr int N = 40;
#define GATHER(x, y)                                                           \
  {                                                                            \
    const int k = std::rand() % N;                                             \
    sum += x[k] + y[k];                                                        \
  }
int sum;

void twoLengths() {
  std::vector<int> a(N), b(N + 1);
  // CHECK: [[@LINE+1]]: advice: the arrays are not known to have one length
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    sum += a[k] + b[k];
  }
}

void oneGrows() {
  std::vector<int> a(N), b(N);
  a.push_back(1);
  // CHECK: [[@LINE+1]]: advice: {{.*}} not treated alike
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    sum += a[k] + b[k];
  }
}

void seenBetweenPushes() {
  std::vector<int> a(N), b(N);
  a.push_back(1);
  b.push_back(static_cast<int>(b.size()));
  // CHECK: [[@LINE+1]]: advice
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    sum += a[k] + b[k];
  }
}

void seenBetweenResets() {
  std::vector<int> a(N), b(N);
  // CHECK: [[@LINE+1]]: advice: {{.*}} still in use
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    sum += a[k] + ++b[k];
  }
  a.assign(N, 0);
  sum += b[3];
  b.assign(N, 0);
}

void swapped() {
  std::vector<int> a(N, 1), b(N, 2);
  // CHECK: [[@LINE+1]]: advice
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    sum += a[k] - b[k];
    a.swap(b);
  }
}

void oneSorted() {
  std::vector<int> a(N), b(N);
  // CHECK: [[@LINE+1]]: advice: 'sort'
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    a[k] = b[k] = i;
  }
  std::sort(a.begin(), a.end());
}

void written() {
  static int a[N], b[N];
  // CHECK: [[@LINE+1]]: advice: 'fwrite'
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    a[k] = b[k] = i;
  }
  std::fwrite(a, sizeof a[0], 0, stdout);
}

void walked() {
  static int a[N], b[N];
  // CHECK: [[@LINE+1]]: advice
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    a[k] = b[k] = i;
  }
  const int *p = &b[3];
  sum += p[1];
}

void measured() {
  static int a[N], b[N];
  // CHECK: [[@LINE+1]]: advice
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    a[k] = b[k] = i;
  }
  sum += sizeof a;
}

void compared() {
  static int a[N], b[N];
  // CHECK: [[@LINE+1]]: advice: this compares
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    a[k] = b[k] = i;
  }
  sum += static_cast<void *>(a) == static_cast<void *>(b);
}

int first(const int *values) { return values[0]; }

void oneHelperForBoth() {
  static int a[N], b[N];
  // CHECK: [[@LINE+1]]: advice: 'values' takes one array here and another
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    a[k] = b[k] = i;
  }
  sum += first(a) + first(b);
}

void dot(const int *x, const int *y) {
  // CHECK: [[@LINE+1]]: advice
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    sum += x[k] * y[k];
  }
}

void oneArrayTwice() {
  static int a[N], b[N];
  dot(a, b);
  dot(a, a);
}

struct Pair {
  std::vector<int> a = std::vector<int>(N, 1), b = std::vector<int>(N, 2);
};

void mixed(const std::vector<int> &x, const std::vector<int> &y) {
  // CHECK: [[@LINE+1]]: advice
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    sum += x[k] * y[k];
  }
}

void ofTwoObjects() {
  Pair p, q;
  q.b[0] = 5;
  mixed(p.a, q.b);
}

void initialized() {
  int a[N] = {1, 2}, b[N] = {3};
  // CHECK: [[@LINE+1]]: advice
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    sum += a[k] + b[k];
  }
}

void oneScopeIsShorter() {
  std::vector<int> a(N);
  for (int round = 0; round < 3; ++round) {
    std::vector<int> b(N);
    // CHECK: [[@LINE+1]]: advice
    for (int i = 0; i < 9; ++i) { // hot
      const int k = std::rand() % N;
      sum += ++a[k] + ++b[k];
    }
  }
}

void fixedScopeIsShorter() {
  int a[N] = {};
  for (int round = 0; round < 3; ++round) {
    int b[N] = {};
    // CHECK: [[@LINE+1]]: advice
    for (int i = 0; i < 9; ++i) { // hot
      const int k = std::rand() % N;
      sum += ++a[k] + ++b[k];
    }
  }
}

void inAMacro() {
  static int a[N], b[N];
  // CHECK: [[@LINE+1]]: proven
  for (int i = 0; i < 9; ++i) // hot
    GATHER(a, b)
}

// Most of the time goes to a loop that wants only one of them.
void streamed() {
  static int a[N], b[N];
  for (int i = 0; i < 9; ++i) { // hot
    const int k = std::rand() % N;
    a[k] = b[k] = i;
  }
  for (int i = 0; i < N; ++i) // in order
    sum += a[i];
}

int main() {
  for (const auto trap :
       {twoLengths, oneGrows, seenBetweenPushes, seenBetweenResets, swapped,
        oneSorted, written, walked, measured, oneHelperForBoth, oneArrayTwice,
        ofTwoObjects, initialized, oneScopeIsShorter, fixedScopeIsShorter,
        inAMacro, compared, streamed}) {
    trap();
    std::printf("%d\n", sum);
  }
}

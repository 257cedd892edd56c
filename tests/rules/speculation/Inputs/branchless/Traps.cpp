// Each of these would be wrong without its branch, for one reason.
#include <vector>

void log(int);
int next();
static int ratio(int a, int b) { return a / b; }
#define SQUARE(x) ((x) * (x))

int effects(const int *a, int n, volatile int *port) {
  int sum = 0;
  for (int i = 0; i < n; ++i) {
    // CHECK: [[@LINE+1]]: advice: this has effects that only one way may have
    if (a[i] > 0) // mispredicts
      log(a[i]);
    // CHECK: [[@LINE+1]]: advice: this has effects that only one way may have
    sum += a[i] > 1 && next() > 0; // mispredicts
    // CHECK: [[@LINE+1]]: advice: this has effects that only one way may have
    if (a[i] > 2) // mispredicts
      sum += *port;
    // CHECK: [[@LINE+1]]: advice: this cannot be shown to be harmless
    if (a[i] > 3) // mispredicts
      sum += ratio(100, a[i]);
    // CHECK: [[@LINE+1]]: advice: no operand makes this do nothing
    if (a[i] > 4) // mispredicts
      sum %= a[i];
    // CHECK: [[@LINE+1]]: advice: no operand makes this do nothing
    if (a[i] > 5) // mispredicts
      sum *= 0.5;
    // CHECK: [[@LINE+1]]: advice: this is in a macro
    if (a[i] > 6) // mispredicts
      sum ^= SQUARE(a[i]);
    // CHECK: [[@LINE+1]]: advice: a preprocessor directive goes with this
    if (a[i] > 7) { // mispredicts
#ifdef TWICE
      ++sum;
#endif
      ++sum;
    }
    // CHECK: [[@LINE+1]]: advice: this leaves the code around it
    if (a[i] == n) // mispredicts
      break;
  }
  return sum;
}

int rows(const std::vector<std::vector<int>> &grid, const int *a, int n) {
  int sum = 0;
  for (int i = 0; i < n; ++i) {
    // CHECK: [[@LINE+1]]: advice: this may not be there on the other way
    if (a[i] >= 0) // mispredicts
      sum += grid[a[i]][0];
    // CHECK: [[@LINE+1]]: advice:
    if (a[i] >= 1) // mispredicts
      sum += grid[0].at(a[i]);
  }
  return sum;
}

int dispatched(int kind) {
  // CHECK: [[@LINE+1]]: advice: this has effects that only one way may have
  switch (kind) { // mispredicts
  case 0:
    return next();
  case 1:
    return 4;
  default:
    return -next();
  }
}

void worklist(std::vector<int> &queue) {
  // CHECK: [[@LINE+2]]: advice: this uses the container
  for (unsigned i = 0; i < queue.size(); ++i)
    if (queue[i] > 0) // mispredicts
      queue.push_back(queue[i] - 1);
}

void watched(const int *a, int n, std::vector<int> &out) {
  for (int i = 0; i < n; ++i) {
    // CHECK: [[@LINE+1]]: advice: this loop calls code that may look at
    if (a[i] > 0) // mispredicts
      out.push_back(a[i]);
    log(i);
  }
}

void left(const long *a, int n, std::vector<int> &out) {
  for (int i = 0; i < n; ++i) {
    if (a[i] == 0)
      return;
    // CHECK: [[@LINE+1]]: advice: this leaves the loop while elements wait
    if (a[i] > 0) // mispredicts
      out.push_back(i);
  }
}

// Searches that take their work from a queue.
#define _GLIBCXX_ASSERTIONS 1
#include <cstdio>
#include <queue>
#include <vector>

using Numbers = std::vector<unsigned>;
using Graph = std::vector<Numbers>;
constexpr unsigned N = 400;

// CHECK: [[@LINE+11]]: proven
// FIXED: std::deque<unsigned> open;
// FIXED: open.push_back(0);
// FIXED: if (open.size() > [[FAR:[0-9]+]]) {
// FIXED-NEXT: const unsigned from = open[[[FAR]]];
// FIXED: open.pop_front();
unsigned search(const Graph &next) {
  Numbers seen(N);
  std::queue<unsigned> open;
  unsigned sum = 0;
  open.push(0);
  while (!open.empty()) { // hot
    const unsigned from = open.front();
    open.pop();
    for (const unsigned to : next[from])
      if (!seen[to]++)
        open.push(to), sum = sum * 3 + to;
  }
  return sum;
}

// It ends before it gets to the rubbish, so each step is checked.
// CHECK: [[@LINE+7]]: proven
// FIXED: if ({{.*}}key < table.size()) {
unsigned early(const Numbers &table) {
  std::queue<std::pair<unsigned, int>> open;
  for (unsigned i = 0; i < N; ++i)
    open.emplace(i < N / 2 ? i : ~0U, i);
  unsigned sum = 0;
  while (open.size() > 0) { // hot
    auto [key, depth] = open.front();
    open.pop();
    if (depth == N / 2)
      break;
    sum += table[table[key]];
  }
  return sum;
}

// Each iteration mends the next element.
unsigned mended(const unsigned *table) {
  std::deque<unsigned> open;
  for (unsigned i = 0; i < N; ++i)
    open.push_back(i ? ~0U : 0);
  unsigned sum = 0;
  while (!open.empty()) { // hot
    const unsigned key = open.front();
    open.pop_front();
    sum += table[table[key]];
    if (!open.empty())
      open.front() = sum % N;
  }
  return sum;
}

// Every other element is skipped.
// CHECK: [[@LINE+6]]: advice:
unsigned skipped(const unsigned *table) {
  std::queue<unsigned> open;
  for (unsigned i = 0; i < N; ++i)
    open.push(i % 3 ? ~0U : i);
  unsigned sum = 0;
  while (!open.empty()) { // hot
    const unsigned key = open.front();
    open.pop();
    sum += table[table[key]];
    for (int rest = 0; rest < 2 && !open.empty(); ++rest)
      open.pop();
  }
  return sum;
}

int main() {
  Numbers table(N);
  Graph next(N);
  for (unsigned i = 0; i < N; ++i) {
    table[i] = i * 7919 % N;
    next[i] = {(2 * i + 1) % N, (3 * i + 2) % N, i * i % N};
  }
  std::printf("%u %u %u %u\n", search(next), early(table), mended(table.data()), skipped(table.data()));
}

// The library's filters.
// A mark must be on the line of its call.
// clang-format off
#include <algorithm>
#include <cstdio>
#include <iterator>
#include <list>
#include <vector>

struct Row {
  int key;
  const int *limit;
};
using Numbers = std::vector<int>;

// FIXED: Out copy_if_branchless(In first, In last, Out out, Test keeps) {
// CHECK: [[@LINE+3]]: proven: test a batch without a branch
// FIXED: copy_if_branchless(all.begin(), all.end(), std::back_inserter(out),
void append(const Numbers &all, Numbers &out, int &least) {
  std::copy_if(all.begin(), all.end(), std::back_inserter(out), [&](auto x) { return x > least; }); // mispredicts
}

static bool isOdd(const Row &row) { return row.key % 2 != 0; }

// CHECK: [[@LINE+2]]: proven
void erase(std::vector<Row> &rows) {
  rows.erase(std::remove_if(rows.begin(), rows.end(), isOdd), rows.end()); // mispredicts
}

// CHECK: [[@LINE+2]]: proven
int *inPlace(int *first, int *last, int least) {
  return std::copy_if(first, last, first, [least](int x) { return x > least; }); // mispredicts
}

// CHECK: [[@LINE+2]]: advice: the test would run ahead of the copying
void rising(const Numbers &all, Numbers &out) {
  std::copy_if(all.begin(), all.end(), std::back_inserter(out), [&](int x) { return x > int(out.size()); }); // mispredicts
}

// CHECK: [[@LINE+2]]: advice: the test would run ahead of the copying
int *aliased(const Numbers &all, int *out, const int &least) {
  return std::copy_if(all.begin(), all.end(), out, [&](int x) { return x > least; }); // mispredicts
}

// CHECK: [[@LINE+2]]: advice: the test would run ahead of the copying
Row *pointing(Row *first, Row *last) {
  return std::remove_if(first, last, [](const Row &row) { return row.key > *row.limit; }); // mispredicts
}

// CHECK: [[@LINE+2]]: advice: the test would run ahead of the copying
int *counting(int *first, int *last) {
  return std::remove_if(first, last, [seen = 0](int x) mutable { return x > ++seen; }); // mispredicts
}

// CHECK: [[@LINE+2]]: advice: only plain elements
void linked(const std::list<int> &all, Numbers &out) {
  std::copy_if(all.begin(), all.end(), std::back_inserter(out), [](int x) { return x > 5; }); // mispredicts
}

int main() {
  for (const int length : {0, 1, 255, 256, 257, 1000}) {
    Numbers all, out, slots(length + 1);
    std::vector<Row> rows;
    for (int i = 0; i < length; ++i) {
      all.push_back(i * 7919 % 101);
      rows.push_back({all.back(), nullptr});
    }
    int least = 40;
    append(all, out, least);
    rising(all, out);
    aliased(all, slots.data(), slots[0]);
    erase(rows);
    all.resize(inPlace(all.data(), all.data() + length, 10) - all.data());
    unsigned sum = 0;
    for (const Numbers &each : {all, out, slots})
      for (const int x : each)
        sum = sum * 31 + x;
    for (const Row &row : rows)
      sum = sum * 31 + row.key;
    std::printf("%u\n", sum);
  }
}

// Containers whose final size can be told beforehand, and some whose cannot.
#include <algorithm>
#include <cstdio>
#include <iterator>
#include <string>
#include <unordered_set>
#include <vector>

using Row = std::vector<int>;
using Words = std::vector<std::string>;

static void see(size_t n) { std::printf("%zu\n", n); }

static void counted(int n, int from, unsigned w, unsigned h) {
  Row a, b, c, d{1};
  // CHECK: [[@LINE+3]]: proven: reserve room in 'a'
  // FIXED:      if (n > 0)
  // FIXED-NEXT:   a.reserve(static_cast<std::size_t>(n));
  for (int i = 0; i < n; ++i)
    a.push_back(i); // grows
  // CHECK: [[@LINE+2]]: proven
  // FIXED: if (n > from)
  for (int i = n; i >= from; i -= 2)
    b.emplace_back(i); // grows
  // CHECK: [[@LINE+3]]: proven
  // FIXED: c.reserve(static_cast<std::size_t>(h) * static_cast<
  for (unsigned y = 0; y < h; ++y)
    for (unsigned x = 0; x < w; ++x)
      c.push_back(1); // grows
  // CHECK: [[@LINE+2]]: proven
  // FIXED: d.reserve(d.size() + 2 * a.size());
  for (auto at = a.begin(); at != a.end(); ++at) {
    d.push_back(*at); // grows
    d.push_back(0);
  }
  see(a.size() + b.size() + c.size() + d.size());
}

static Row filtered(const Row &in) {
  Row out;
  // CHECK: [[@LINE+3]]: proven: reserve room in 'out': the room is at most
  // FIXED: out.reserve(in.size());
  // FIXED: if (out.size() < out.capacity() / 4)
  for (const int x : in)
    if (x % 9 == 0)
      out.push_back(x); // grows
  return out;
}

static void joined(const Words &words, const Row &in) {
  std::string text;
  // CHECK: [[@LINE+5]]: proven
  // FIXED:      std::size_t text_size = 0;
  // FIXED-NEXT: for (const auto &word : words)
  // FIXED-NEXT:   text_size += word.size() + 2;
  // FIXED-NEXT: text.reserve(text_size);
  for (const std::string &word : words) {
    text += word; // grows
    text += ", ";
  }
  Row copy;
  // CHECK: [[@LINE+2]]: proven
  // FIXED: copy.reserve(in.size());
  std::copy(in.begin(), in.end(), std::back_inserter(copy)); // grows
  std::unordered_set<long> seen;
  // CHECK: [[@LINE+2]]: proven
  // FIXED: seen.reserve(in.size());
  for (const int x : in)
    see(seen.insert(x).second); // grows
  see(text.size() + copy.size());
}

static void others(int n, const std::vector<Row> &rows) {
  Row a, all;
  int k = -2;
  // CHECK: [[@LINE+2]]: proven
  // FIXED: if (n > k)
  while (k < n) {
    a.push_back(k); // grows
    ++k;
  }
  // CHECK: [[@LINE+3]]: proven: let 'all' grow geometrically
  // FIXED:      if (all.capacity() < all.size() + row.size())
  // FIXED-NEXT:   all.reserve(2 * all.size() + row.size());
  for (const Row &row : rows) {
    all.reserve(all.size() + row.size()); // grows
    all.insert(all.end(), row.begin(), row.end());
  }
  see(a.size() + all.size());
}

struct Log {
  // It is called again and again, so its growth must stay geometric.
  void add(const Words &words) {
    // CHECK: [[@LINE+3]]: proven
    // FIXED:      if (sizes.empty())
    // FIXED-NEXT:   sizes.reserve(words.size());
    for (const std::string &word : words)
      sizes.push_back(word.size()); // grows
  }
  std::vector<size_t> sizes;
};

static void rowByRow(std::vector<Row> &rows, size_t count, size_t width) {
  for (size_t y = 0; y < count; ++y)
    // CHECK: [[@LINE+2]]: proven
    // FIXED: if (width > 0 && rows[y].empty())
    for (size_t x = 0; x < width; ++x)
      rows[y].push_back(1); // grows
}

static int checked(long i) {
  if (i == 3)
    throw 1;
  return 1;
}

struct Loud {
  Loud() = default;
  Loud(const Loud &) { see(0); }
};

struct LoudHash {
  size_t operator()(int key) const { return see(0), key; }
};

static void traps(long huge, const Row &in, std::vector<Row> &rows) {
  Row a, b, c, d;
  // CHECK: [[@LINE+1]]: advice: the loop may add far fewer elements
  for (long i = 0; i < huge; ++i) {
    if (i == 5)
      break;
    a.push_back(1); // grows
  }
  // CHECK: [[@LINE+1]]: advice: this may change the size of 'b' too
  for (const int x : in) {
    b.push_back(x); // grows
    if (b.size() == 2)
      b.clear();
  }
  // CHECK: [[@LINE+1]]: advice: the number of iterations is not known
  while (c.size() * c.size() < 9)
    c.push_back(1); // grows
  // CHECK: [[@LINE+1]]: advice: this is another container from one iteration
  for (const int x : in)
    rows[x % 2].push_back(x); // grows
  std::vector<char> asked;
  // CHECK: [[@LINE+1]]: advice: this could tell that the capacity has changed
  for (const int x : in)
    asked.push_back(char(x)); // grows
  see(asked.capacity());
  std::unordered_set<int> ordered;
  // CHECK: [[@LINE+1]]: advice: the order of the elements of 'ordered'
  for (const int x : in)
    ordered.insert(x); // grows
  see(*ordered.begin());
  std::unordered_set<int, LoudHash> hashed;
  // CHECK: [[@LINE+1]]: advice: this may have effects, and would be called less
  for (const int x : in)
    hashed.insert(x); // grows
  std::vector<Loud> loud;
  // CHECK: [[@LINE+1]]: advice: 'Loud' is copied by code of its own
  for (int i = 0; i < 5; ++i)
    loud.emplace_back(); // grows
  // CHECK: [[@LINE+1]]: advice: the loop may add far fewer elements
  for (long i = 0; i < huge; ++i)
    d.push_back(checked(i)); // grows
}

int main() {
  const Row in{9, 2, 3, 4, 5, 6, 7, 8, 1};
  const Words words{"one", "two"};
  std::vector<Row> rows(2);
  Log log;
  counted(7, -3, 2, 3);
  counted(-7, 3, 0, ~0U >> 12);
  see(filtered(in).size());
  joined(words, in);
  log.add(words);
  log.add(words);
  rowByRow(rows, 2, 3);
  rowByRow(rows, 9, 0);
  others(4, rows);
  see(log.sizes.size() + rows[1].size());
  try {
    traps(1L << 60, in, rows);
  } catch (int) {
    see(1);
  }
}

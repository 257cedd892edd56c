// Copies and buffers that can go. The program prints the same without them.
// NOLINTBEGIN(clang-diagnostic-range-loop-construct)
#include <algorithm>
#include <cstdio>
#include <map>
#include <queue>
#include <sstream>
#include <string>
#include <vector>

using Row = std::vector<int>;
using Words = std::vector<std::string>;

static void see(size_t n) { std::printf("%zu\n", n); }
static void see(const std::string &s) { std::puts(s.c_str()); }

static void loopVariables(const Words &words, std::vector<Row> &rows) {
  std::map<std::string, Row> named{{"a", {1, 2}}, {"b", {3}}};
  std::string all;
  // CHECK: [[@LINE+2]]: proven: make 'word' a reference
  // FIXED: for (const auto &word : words)
  for (auto word : words) // copies
    all += word;
  // CHECK: [[@LINE+2]]: proven
  // FIXED: for (const Row &row : rows)
  for (Row row : rows) // copies
    see(*std::max_element(row.begin(), row.end()) + row[0]);
  // CHECK: [[@LINE+2]]: proven
  // FIXED: for (const auto &[key, row] : named)
  for (auto [key, row] : named) // copies
    see(key.size() + row.size());
  // CHECK: [[@LINE+2]]: proven
  // FIXED: for (const auto &entry : named)
  for (const std::pair<std::string, Row> &entry : named) // copies
    see(entry.first);
  see(all);
}

static void locals(std::vector<Row> &rows) {
  // The original changes only after the last use.
  // CHECK: [[@LINE+2]]: proven: make 'row' a reference
  // FIXED: const Row &row = rows[i];
  for (size_t i = 0; i < 2; ++i) {
    Row row = rows[i]; // copies
    see(row.size());
    rows.push_back({7});
  }
}

// FIXED: static void smooth(const Row &in, Row &out);
static void smooth(Row in, Row &out);
// FIXED: static void smooth(const Row &in, Row &out) {
static void smooth(Row in, Row &out) {
  for (size_t i = 1; i < in.size(); ++i)
    out[i] = in[i] + in[i - 1];
}

// FIXED: static bool shorter(const std::string &a, const std::string &b)
static bool shorter(std::string a, std::string b) {
  return a.size() < b.size();
}

struct Scorer {
  // FIXED: virtual size_t score(const std::string &) const = 0;
  virtual size_t score(std::string) const = 0;
  virtual ~Scorer() = default;
};
struct ByLength : Scorer {
  // FIXED: size_t score(const std::string &word) const override
  size_t score(std::string word) const override { return word.size(); }
};

// FIXED: static size_t depth(const T &all, size_t at)
template <typename T> static size_t depth(T all, size_t at) {
  // CHECK: [[@LINE+1]]: proven: pass 'all' to 'depth' by reference
  return at == all.size() ? 0 : 1 + depth(all, at + 1); // copies
}

static void parameters(Words words, const Scorer &scorer) {
  Row a{1, 2, 3}, b(3);
  // CHECK: [[@LINE+1]]: proven: pass 'in' to 'smooth' by reference
  smooth(a, b); // copies
  see(b[2] + depth(a, 0) + depth(words, 0));
  // CHECK: [[@LINE+1]]: proven: pass 'a' to 'shorter' by reference; pass 'b'
  std::sort(words.begin(), words.end(), shorter); // copies
  // FIXED: [](const std::string &word)
  const auto isLong = [](std::string word) { return word.size() > 3; };
  // CHECK: [[@LINE+1]]: proven: pass 'word' to the lambda by reference
  see(std::count_if(words.begin(), words.end(), isLong)); // copies
  // CHECK: [[@LINE+1]]: proven: pass
  for (const std::string &word : words)
    see(scorer.score(word)); // copies
}

class Shelf {
public:
  // FIXED: const Words &titles() const {
  Words titles() const {
    // CHECK: [[@LINE+1]]: proven: return a reference from 'titles'
    return all; // copies
  }
  void add(const std::string &title) { all.push_back(title); }

private:
  Words all;
};

static void getters() {
  Shelf shelf;
  shelf.add("one");
  see(shelf.titles()[0]);
  for (const std::string &title : shelf.titles())
    see(title);
  // FIXED: const Words &now = shelf.titles();
  const Words now = shelf.titles();
  see(now.size());
  // FIXED: const Words before = shelf.titles();
  const Words before = shelf.titles();
  shelf.add("two");
  see(before.size());
}

static void moves() {
  std::queue<Row> todo;
  // CHECK: [[@LINE+2]]: proven: move 'row'
  // FIXED: todo.push(std::move(row));
  for (int i = 1; i < 4; ++i) {
    Row row(i, i);
    todo.push(row); // copies
  }
  // CHECK: [[@LINE+2]]: proven: move 'todo.front()'
  // FIXED: Row next = std::move(todo.front());
  while (!todo.empty()) {
    Row next = todo.front(); // copies
    todo.pop();
    see(next.size());
  }
}

static void strings(const Words &words, std::string &out) {
  std::string text;
  // CHECK: [[@LINE+5]]: proven: append to 'text' in place
  // FIXED:      for (const std::string &word : words) {
  // FIXED-NEXT:   text += word;
  // FIXED-NEXT:   text += ' ';
  // FIXED-NEXT: }
  for (const std::string &word : words)
    text = text + word + ' '; // copies
  // CHECK: [[@LINE+2]]: proven
  // FIXED: out += std::string(1, '<') + "|" + out;
  for (int i = 0; i < 2; ++i)
    out = out + '<' + "|" + out; // copies
  // CHECK: [[@LINE+2]]: proven: compare a part of 'text' in place
  // FIXED: see(std::string_view(text).substr(i, 3) == "two");
  for (size_t i = 0; i < text.size(); ++i)
    see(text.substr(i, 3) == "two"); // copies
  see(out);
}

static void buffers(const std::string &text) {
  // CHECK: [[@LINE+4]]: proven: reuse 'counts' in each iteration; reuse 'part'
  // FIXED:      Row counts;
  // FIXED:      counts.assign(n, 0);
  // FIXED-NEXT: part.assign(text, n, 2);
  for (size_t n = 3; n > 0; --n) {
    Row counts(n);                        // copies
    std::string part = text.substr(n, 2); // copies
    see(++counts[0] + counts.size());
    see(part += "!");
  }
  // CHECK: [[@LINE+3]]: proven: reuse 'line'
  // FIXED: line.str("");
  // FIXED: line.flags(
  for (int i = 20; i < 23; ++i) {
    std::ostringstream line; // copies
    line << i << std::hex << i;
    see(line.str());
  }
}

static void moreBuffers(const Words &words) {
  // CHECK: [[@LINE+4]]: proven: reuse 'key'
  // FIXED:      key_buffer = word;
  // FIXED-NEXT: key_buffer += '.';
  // FIXED-NEXT: const std::string &key = key_buffer;
  for (const std::string &word : words) {
    const std::string key = word + '.'; // copies
    see(key);
  }
  Row now(3, 1);
  // CHECK: [[@LINE+2]]: proven: reuse 'next' in each iteration; reuse 'sums'
  // FIXED: memset(sums, 0, static_cast<size_t>(3) * sizeof *sums);
  for (int step = 0; step < 3; ++step) {
    Row next(3);              // copies
    int *sums = new int[3](); // copies
    next[step] = sums[0] += now[0] + 1;
    delete[] sums;
    now.swap(next);
    see(now[0] + now[1]);
  }
}

struct Grid {
  int &operator()(size_t at) { return cells[at]; }
  int operator()(size_t at) const { return cells[at]; }
  size_t size() { return cells.size(); }
  Row cells;
};
// FIXED: static int corner(const Grid &grid)
static int corner(Grid grid) { return grid(0); }
// FIXED: static size_t area(Grid &grid)
static size_t area(Grid grid) { return grid.size(); }

static size_t distinct(const std::string &text) {
  // CHECK: [[@LINE+2]]: proven: keep 'seen' from call to call
  // FIXED: static thread_local Row seen;
  Row seen(256); // copies
  size_t count = 0;
  for (const unsigned char c : text)
    count += !seen[c]++;
  return count;
}

int main() {
  const Words words{"three", "one", "two", "a word too long to be short"};
  std::vector<Row> rows{{1, 2}, {3, 4, 5}};
  std::string out = "x";
  loopVariables(words, rows);
  locals(rows);
  parameters(words, ByLength());
  getters();
  moves();
  strings(words, out);
  buffers(words[3]);
  moreBuffers(words);
  Grid grid{{4, 5}};
  // CHECK: [[@LINE+1]]: proven: pass 'grid' to 'corner' by reference; pass
  see(corner(grid) + area(grid)); // copies
  for (const std::string &word : words)
    see(distinct(word));
}
// NOLINTEND(clang-diagnostic-range-loop-construct)

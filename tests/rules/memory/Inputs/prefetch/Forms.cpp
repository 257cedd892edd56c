// Containers, classes and templates. With _GLIBCXX_ASSERTIONS, a subscript out
// of range aborts even where only its address is taken.
#define _GLIBCXX_ASSERTIONS 1
#include <cstdint>
#include <cstdio>
#include <map>
#include <memory>
#include <span>
#include <vector>

using Numbers = std::vector<unsigned>;
constexpr unsigned N = 150;

// CHECK: [[@LINE+7]]: proven
// FIXED: if (position + 16 < keys.size()) {
// FIXED-NEXT: unsigned key_ahead = keys[position + 16];
// FIXED-NEXT: __builtin_prefetch(&table[key_ahead]);
// FIXED: ++position;
long byRange(const Numbers &table, std::span<const unsigned> keys) {
  long sum = 0;
  for (unsigned key : keys) sum += table[key]; // hot
  return sum;
}

// CHECK: [[@LINE+4]]: proven
// FIXED: __builtin_prefetch(&table[(it + 16)->second]);
long byIterator(const Numbers &table, const std::vector<std::pair<int, unsigned>> &rows) {
  long sum = 0;
  for (auto it = rows.begin(); it != rows.end(); ++it) sum += table[it->second]; // hot
  return sum;
}

// CHECK: [[@LINE+4]]: proven
// FIXED: const auto &[from_ahead, to_ahead] = edges[position + 16];
void byBindings(Numbers &degree, const std::vector<std::pair<int, unsigned>> &edges, bool wanted) {
  if (wanted)
    for (const auto &[from, to] : edges) degree[to] += from; // hot
}

// The rest of the keys is rubbish, so each step is checked.
// CHECK: [[@LINE+6]]: proven
// FIXED: if (keys.size() - i > 16 && keys[i + 16] < links.size()) {
// FIXED-NEXT: __builtin_prefetch(&links[keys[i + 16]]);
// FIXED: && keys[i + 8] < links.size() && links[keys[i + 8]] < table.size()) {
long leavesEarly(const Numbers &table, const Numbers &links, const Numbers &keys) {
  long sum = 0;
  for (size_t i = 0; i < keys.size(); ++i) { // hot
    if (keys[i] == ~0U) return sum;
    sum += table.at(links[keys[i]]);
  }
  return -1;
}

template <typename Key> class Set {
public:
  // FIXED: void prefetch_insert(const Key &key) {
  void insert(const Key &key) {
    if (2 * ++count_ > slots_.size()) slots_.resize(4 * count_);
    size_t at = mix(key) % slots_.size();
    slots_[at] = key;
  }
  bool contains(const Key &key) const { return find(key) != nullptr; }

private:
  static uint64_t mix(uint64_t x) { return x * 0x9e3779b97f4a7c15U >> 20; }
  const Key *find(const Key &key) const;
  std::vector<Key> slots_;
  size_t count_ = 0;
};

// FIXED: void Set<Key>::prefetch_find(const Key &key) const {
template <typename Key> const Key *Set<Key>::find(const Key &key) const {
  const Key &slot = slots_[mix(key) % slots_.size()];
  return slot == key ? &slot : nullptr;
}

// The table is empty when the first look-ahead runs.
// CHECK: [[@LINE+4]]: proven
// CHECK: [[@LINE+5]]: proven
int sets(const Numbers &keys) {
  auto set = std::make_unique<Set<unsigned>>();
  for (size_t i = 0; i < keys.size(); i += 2) set->insert(keys[i]); // hot
  int found = 0;
  for (size_t i = 0; i < keys.size(); i++) found += set->contains(keys[i]); // hot
  return found;
}

struct Job {
  virtual ~Job() = default;
  virtual int run(std::vector<std::unique_ptr<Job>> &all) { all.pop_back(); return 1; }
};

// CHECK: [[@LINE+4]]: proven
// FIXED: __builtin_prefetch(jobs[i + 16].get());
int virtuals(std::vector<std::unique_ptr<Job>> &jobs) {
  int sum = 0;
  for (size_t i = 0; i < jobs.size(); ++i) sum += jobs[i]->run(jobs); // hot
  return sum;
}

// CHECK: [[@LINE+8]]: proven: prefetch 24, 16 and 8 iterations ahead
// FIXED: __builtin_prefetch(next[from].data());
// FIXED: for (unsigned to : next[from]) {
// FIXED-NEXT: __builtin_prefetch(&seen[to]);
unsigned search(const std::vector<Numbers> &next) {
  Numbers queue{0};
  std::vector<char> seen(next.size());
  // hot
  for (size_t head = 0; head < queue.size(); ++head) {
    unsigned from = queue[head];
    for (unsigned to : next[from])
      if (!seen[to]) seen[to] = 1, queue.push_back(to);
  }
  return queue.back();
}

// CHECK: [[@LINE+6]]: proven
// FIXED: __builtin_prefetch(&table[slot(keys[i + 16])]);
long lambda(const Numbers &table, const Numbers &keys) {
  const auto slot = [&](unsigned key) { return key * 2654435761U % table.size(); };
  long sum = 0;
  // hot
  for (int i = 0, n = int(keys.size()); i < n; ++i) sum += table[slot(keys[i])];
  return sum;
}

// CHECK: [[@LINE+6]]: proven
// FIXED: const auto prefetch_visit = [&](unsigned key) __attribute__((always_inline)) {
// FIXED: prefetch_visit(key_ahead);
void visits(Numbers &table, const Numbers &keys) {
  auto visit = [&](unsigned key, int by) { table[key * 31 % N] += by; };
  // hot
  for (unsigned key : keys) visit(key, 2);
}

struct Row {
  const unsigned *first, *last;
  const unsigned *begin() const { return first; }
  const unsigned *end() const { return last; }
};
Row rowOf(const Numbers &all, unsigned key) { return {all.data() + key / 2, all.data() + key}; }

// CHECK: [[@LINE+6]]: proven
// FIXED: if (keys.size() - i > 9) {
// FIXED-NEXT: for (unsigned at : rowOf(keys, keys[i + 8])) {
long ownRange(const Numbers &table, const Numbers &keys) {
  long sum = 0;
  // hot
  for (size_t i = 0; i + 1 < keys.size(); ++i)
    for (unsigned at : rowOf(keys, keys[i])) sum += table[at];
  return sum;
}

// CHECK: [[@LINE+4]]: proven
// FIXED: __builtin_prefetch(each_ahead.get());
long shared(const std::vector<std::shared_ptr<Row>> &rows) {
  long sum = 0;
  for (const auto &each : rows) sum += each && each->first; // hot
  return sum;
}

struct Setter {
  unsigned *at;
  ~Setter() { *at = 1; }
};

// A destructor writes the next key, so there is no second level.
// CHECK: [[@LINE+3]]: proven: prefetch 16 iterations
long destructor(const unsigned *table, unsigned *keys, size_t n) {
  long sum = 0;
  for (size_t i = 0; i < n; ++i) { // hot
    { Setter next{&keys[i + 1]}; }
    sum += table[table[keys[i]]];
  }
  return sum;
}

// CHECK: [[@LINE+3]]: advice: this tree takes a miss at each of its lower levels
long tree(const std::map<unsigned, int> &all, const Numbers &keys) {
  long sum = 0;
  for (unsigned key : keys) sum += all.count(key); // hot
  return sum;
}

// CHECK: [[@LINE+3]]: advice: a constexpr function cannot prefetch
constexpr long early(const unsigned *table, const unsigned *keys, int n) {
  long sum = 0;
  for (int i = 0; i < n; ++i) sum += table[keys[i]]; // hot
  return sum;
}

int main() {
  Numbers keys(N), table(N);
  std::vector<std::pair<int, unsigned>> rows;
  std::vector<Numbers> next(N);
  std::vector<std::unique_ptr<Job>> jobs;
  for (unsigned i = 0; i < N; ++i) {
    keys[i] = i * 7919 % N, table[i] = i % 13;
    rows.emplace_back(i, keys[i]);
    if (i % 5 != 4) next[i] = {(2 * i + 1) % N, (3 * i + 2) % N, i * i % N};
    jobs.push_back(std::make_unique<Job>());
  }
  byBindings(table, rows, true);
  visits(table, keys);
  std::printf("%ld %ld\n", ownRange(table, keys), shared(std::vector<std::shared_ptr<Row>>(N)));
  Numbers wild(N, ~0U);
  wild[0] = 0;
  std::printf("%ld\n", destructor(keys.data(), wild.data(), N - 1));
  Numbers ended = keys;
  for (unsigned i = N / 2; i < N; ++i) ended[i] = ~0U;
  std::printf("%ld %ld %ld\n", byRange(table, keys), byIterator(table, rows), leavesEarly(table, keys, ended));
  std::printf("%d %d %u %ld\n", sets(keys), virtuals(jobs), search(next), lambda(table, keys));
  std::printf("%ld %ld\n", tree({{1, 2}}, keys), early(table.data(), keys.data(), N));
}

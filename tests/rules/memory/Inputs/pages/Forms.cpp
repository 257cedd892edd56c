// The ways in which C++ gets a large array.
#include <cstdio>
#include <memory>
#include <vector>

namespace store {

struct Slot { int key = -1, value = 7; };

template <typename T> class Table {
public:
  // FIXED: : rows_(huge_vector<T>(n, T{3})), plain_(huge_array<int>(n)),
  // FIXED-NEXT: made_(std::unique_ptr<int[]>(huge_array<int>(n))) {
  explicit Table(size_t n)
      : rows_(n, T{3}), plain_(new int[n]()),
        made_(std::make_unique<int[]>(n)) {
    // FIXED: reserve_huge_pages(later_, n);
    // FIXED-NEXT: later_.resize(n);
    if (n > 0)
      later_.resize(n);
    // FIXED: slots_ = static_cast<Slot *>(collapse_into_huge_pages(new Slot[n], n * sizeof(Slot)));
    slots_ = new Slot[n];
  }
  long at(size_t k) const { return rows_[k] + plain_[k] + made_[k] + later_[k] + slots_[k].value; }

private:
  std::vector<T> rows_, later_;
  std::unique_ptr<int[]> plain_, made_;
  Slot *slots_;
};

} // namespace store

using Numbers = std::vector<short>;

// FIXED: Numbers all(huge_vector<typename Numbers::value_type>(n));
static Numbers make(size_t n) {
  Numbers all(n);
  return all;
}

// FIXED: reserve_huge_pages(all, n);
static void fill(std::vector<char> &all, size_t n) {
  all.assign(n, 'x');
}

int main(int argc, char **) {
  const size_t n = size_t(argc) << 21;
  const store::Table<int> table(n);
  const Numbers made = make(n);
  std::vector<char> filled;
  fill(filled, n);
  // FIXED: int *raw = static_cast<int *>(advise_huge_pages(new int[n], n * sizeof(int)));
  int *raw = new int[n];
  // FIXED: auto cast = std::vector<int>(huge_vector<int>(n));
  auto cast = std::vector<int>(n);
  long sum = 0;
  // CHECK: [[@LINE+1]]: proven: ask for huge pages
  for (size_t i = 0; i < 99; ++i) { // hot
    const size_t k = i * 2654435761U % n;
    sum += raw[k] = int(table.at(k)) + made[k] + filled[k] + cast[k];
  }
  std::printf("%ld %zu %zu\n", sum, made.capacity(), filled.capacity());
}

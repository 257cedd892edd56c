// Parallel arrays in C++. Each namespace is a program of its own.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <vector>

namespace members {
class Sets {
public:
  explicit Sets(int n) : count_(n), parent_(n), size_(n, 1) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }
  int weigh(int x) const {
    int total = 0;
    // CHECK: [[@LINE+1]]: proven: merge 'parent_' and 'size_'
    for (; parent_[x] != x; x = parent_[x]) // hot
      total += size_[x];
    return total + count_;
  }
  void link(int a, int b) {
    parent_[a] = b;
    size_[b] += size_[a];
  }
  int largest() const {
    int best = 0;
    for (int size : size_)
      best = std::max(best, size);
    return best;
  }

private:
  int count_;
  // FIXED: std::vector<ParentSize> parent_size_;
  std::vector<int> parent_;
  std::vector<int> size_;
};

void run() {
  Sets sets(20);
  for (int i = 0; i < 15; ++i)
    sets.link(i, i + 1 + std::rand() % 4);
  const Sets copy = sets;
  std::printf("%d %d\n", copy.weigh(0), copy.largest());
}
} // namespace members

namespace pushed {
double total(const std::vector<int> &orders, const std::vector<double> &price,
             const std::vector<short> &stock) {
  double sum = 0;
  // CHECK: [[@LINE+1]]: proven
  for (const int item : orders) // hot
    sum += price.at(item) * stock[item];
  return sum / static_cast<double>(stock.size());
}

void run() {
  std::vector<double> prices;
  std::vector<short> stocks;
  prices.reserve(30);
  stocks.reserve(30);
  for (int i = 0; i < 30; ++i) {
    // FIXED: prices_stocks.push_back(PricesStocks{std::rand() % 100 / 4.0, static_cast<short>(std::rand() % 9)});
    prices.push_back(std::rand() % 100 / 4.0);
    stocks.push_back(std::rand() % 9);
  }
  stocks.back() = 3;
  std::printf("%g\n", total({4, 29, 11}, prices, stocks));
}
} // namespace pushed

namespace generic {
template <typename T> struct Points {
  explicit Points(std::size_t n) : x(new T[n]), y(new T[n]()) {}
  Points(const Points &) = delete;
  ~Points() {
    delete[] x;
    delete[] y;
  }
  T *x, *y;
};

void run() {
  Points<float> points(16);
  std::fill(points.x, points.x + 16, 2.5F);
  float sum = 0;
  // CHECK: [[@LINE+1]]: proven
  for (int i = 0; i < 40; ++i) { // hot
    const int k = std::rand() % 16;
    points.y[k] += points.x[k];
    sum += points.y[k];
  }
  std::printf("%g\n", sum);
}
} // namespace generic

namespace locals {
void run() {
  std::array<int, 32> hits{};
  std::array<long, 32> last{};
  auto lo = std::make_unique<int[]>(32);
  auto hi = std::make_unique<int[]>(32);
  const auto touch = [&hits, &last](unsigned k, int when) {
    ++hits[k];
    last[k] = when;
  };
  // CHECK: [[@LINE+1]]: proven: merge 'hits' and 'last'
  for (int i = 0; i < 99; ++i) // hot
    touch(std::rand() & 31, i);
  // CHECK: [[@LINE+1]]: proven: merge 'lo' and 'hi'
  for (unsigned i = 0; i < 99; ++i) // hot
    hi[i * 7 % 32] += ++lo[i * 7 % 32];
  std::printf("%d %ld %d\n", hits[3], last[30], hi[5]);
}
} // namespace locals

int main() {
  members::run();
  pushed::run();
  generic::run();
  locals::run();
}

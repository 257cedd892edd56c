// waits: chain
// The data are small whole numbers, so that sums are exact in any order.
#include <cstdio>
#include <numeric>
#include <vector>

struct Item {
  float weight;
  int count;
};

template <typename T> static T norm(const std::vector<T> &values) {
  T sum{};
  // CHECK: [[@LINE+1]]: assumed: split 'sum'
  for (const T value : values)
    sum += value * value;
  return sum;
}
// FIXED: T sum_parts[

template <typename Iterator> static double mass(Iterator first, Iterator last) {
  double sum = 0;
  // CHECK: [[@LINE+1]]: assumed: split 'sum' into 8 parts
  for (; first != last; ++first)
    sum += first->weight * first->count;
  return sum;
}

static std::vector<Item> copyOf(const std::vector<Item> &items) {
  return items;
}

static float lightest(const std::vector<Item> &items) {
  float least = 99;
  // CHECK: [[@LINE+1]]: assumed: {{.*}} the sign of a zero or the effect of a NaN
  for (const auto &[weight, count] : copyOf(items))
    least = std::min(least, weight - count);
  return least;
}

class Ledger {
public:
  void add(const std::vector<Item> &items) {
    // CHECK: [[@LINE+1]]: assumed: split 'total', 'heavy' into
    for (size_t i = 0; i < items.size(); ++i) {
      total += items[i].weight;
      if (items[i].weight > 2)
        heavy += items[i].weight;
    }
  }
  void addBeyondMean(const std::vector<Item> &items) {
    // CHECK: [[@LINE+1]]: advice: 'mean()' may use 'total' before it is complete
    for (const Item &item : items)
      total += item.weight > mean() ? 1 : 2;
  }
  double mean() const { return total / 16; }

  double total = 0, heavy = 0;
};

static double caught(const std::vector<float> &values) {
  double sum = 0;
  try {
    // CHECK: [[@LINE+1]]: advice: this may throw
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i] == 6 && values[i / 2] < 0)
        throw 1;
      sum += values[i];
    }
  } catch (int) {
    return -sum;
  }
  return sum;
}

// The end moves, so the iterations cannot be counted ahead.
static double shrinking(std::vector<float> values) {
  double sum = 0;
  // CHECK: [[@LINE+1]]: assumed: split 'sum' into 4 parts
  for (size_t i = 0; i < values.size(); ++i) {
    sum += values[i];
    values.pop_back();
  }
  return sum;
}

static double folds(const std::vector<float> &v,
                    const std::vector<Item> &items) {
  // CHECK: [[@LINE+1]]: assumed: split the sum into 8 parts
  const double a = std::accumulate(v.begin(), v.end(), 0.5);
  // CHECK: [[@LINE+1]]: assumed: split the sum into 16 parts
  const float b = std::inner_product(v.begin(), v.end(), v.rbegin(), 0.0f);
  const auto weigh = [](double sum, const auto &item) {
    return item.count ? sum + item.weight : sum;
  };
  // CHECK: [[@LINE+1]]: assumed: split the sum
  const double c = std::accumulate(items.begin(), items.end(), 0.0, weigh);
  const auto larger = [](float most, float x) { return std::max(most, x); };
  // CHECK: [[@LINE+1]]: assumed: split the maximum
  const float d = std::accumulate(v.begin(), v.end(), -9.0f, larger);
  // None of these is a floating-point sum.
  const auto decay = [](double sum, float x) { return sum / 2 + x; };
  // NOLINTNEXTLINE(bugprone-fold-init-type)
  return a + b + c + d + std::accumulate(v.begin(), v.end(), 0) +
         std::accumulate(v.begin(), v.end(), 0.0, decay) +
         std::accumulate(v.begin(), v.end(), 0.5, std::plus<int>());
}

int main() {
  for (int n = 0; n < 60; n += 1 + n / 9) {
    std::vector<float> values;
    std::vector<Item> items;
    for (int i = 0; i < n; ++i) {
      values.push_back(i * 7 % 11 - 4);
      items.push_back({values.back(), i % 5});
    }
    Ledger ledger;
    ledger.add(items);
    ledger.addBeyondMean(items);
    printf("%a %a %a %a %a %a %a %a\n", norm(values),
           mass(items.begin(), items.end()), lightest(items), ledger.total,
           ledger.heavy, caught(values), shrinking(values),
           folds(values, items));
  }
}

// waits: divider
#include <algorithm>
#include <cstdio>
#include <vector>

class Buckets {
public:
  explicit Buckets(size_t count) : counts(count) {}

  void add(const std::vector<unsigned> &keys) {
    // CHECK: [[@LINE+1]]: proven: {{.*}} instead of dividing by 'counts.size()'
    for (const unsigned key : keys)
      ++counts[key % counts.size()];
  }
  // FIXED: const auto by_size = UlongDivisor(counts.size());
  // FIXED: ++counts[key % by_size];

  void grow(const std::vector<unsigned> &keys) {
    // CHECK: [[@LINE+1]]: proven
    for (const unsigned key : keys)
      counts.push_back(counts[key % counts.size()]);
  }
  // FIXED: key % by_size.to(counts.size())

  int at(unsigned long key) const { return counts[key % counts.size()]; }

private:
  std::vector<int> counts;
};

static int lookUp(const Buckets &buckets) {
  int sum = 0;
  // CHECK: [[@LINE+1]]: proven
  for (unsigned long key = 0; key < 50; ++key)
    sum += buckets.at(key * key << 40);
  return sum;
}

// Its other instantiations must go on dividing as they did.
template <typename T> static T share(T amount, T parts) {
  return amount / parts;
}

static double shares(int parts) {
  int sum = 0;
  // CHECK: [[@LINE+1]]: proven
  for (int amount = -20; amount < 50; ++amount)
    sum += share(amount, parts);
  return sum + share(1.0, 8.0) + share(1L << 50, 3L);
}

static void shorten(std::vector<short> &values, unsigned char by) {
  // CHECK: [[@LINE+1]]: proven
  std::for_each(values.begin(), values.end(), [by](short &x) { x /= by; });
}

constexpr long power(long base, int times, long modulus) {
  long result = 1;
  // CHECK: [[@LINE+1]]: proven
  for (int i = 0; i < times; ++i)
    result = result * base % modulus;
  return result;
}
static_assert(power(3, 5, 7) == 5);

int main() {
  Buckets buckets(7), none(0);
  none.add({});
  buckets.add({1, 8, 4000000000, 77});
  buckets.grow({3, 100, 4000000000});
  std::vector<short> values{-32768, 300, 7};
  shorten(values, 200);
  printf("%d %a %d %ld\n", lookUp(buckets), shares(-6), values[0],
         power(-9, 30, 1000000007));
}

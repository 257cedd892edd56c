// Answers queries by filtering a table of orders.
#include "../support.h"

#include <vector>

struct Order {
  long id, customer;
  double price, weight;
  int region, day;
};

template <typename Test>
std::vector<Order> select(const std::vector<Order> &orders, Test keeps) {
  std::vector<Order> kept;
  // Hot loop
  for (const Order &order : orders)
    if (keeps(order))
      kept.push_back(order);
  return kept;
}

int main(int argc, char **argv) {
  std::vector<Order> orders(60000);
  for (size_t i = 0; i < orders.size(); ++i)
    orders[i] = {long(i), noise(i, 1), noise(i, 2) * 0.5, 1, 0, int(i / 200)};

  uint64_t sum = 0;
  for (long query = rounds_to_run(argc, argv, 200); query > 0; --query) {
    const int since = int(query % 100);
    const auto recent =
        select(orders, [since](const Order &o) { return o.day >= since; });
    sum = sum * 31 + recent.size() + uint64_t(recent.front().customer);
  }
  print_checksum(sum);
}

// Sums the few large orders from one region.
#include "../support.h"

#include <vector>

struct Order {
  int region = 0;
  int channel = 0;
  int amount = 0;
};

static void book(std::vector<int> &ledger, const Order &order) {
  ledger.push_back(order.amount);
}

int main(int argc, char **argv) {
  std::vector<Order> orders;
  orders.reserve(100000);
  for (size_t i = 0; i < 100000; ++i)
    orders.push_back({noise(i, 0) % 2, noise(i, 1) % 3, noise(i, 2)});

  uint64_t sum = 0;
  std::vector<int> ledger;
  for (long round = rounds_to_run(argc, argv, 400); round > 0; --round) {
    ledger.clear();
    for (const Order &order : orders)
      // Hot test
      if (order.region == 1 && order.channel != 0 && order.amount > 253)
        book(ledger, order);
    sum = checksum(sum, ledger.data(), ledger.size() * sizeof(int));
  }
  print_checksum(sum);
}

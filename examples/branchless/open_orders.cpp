// Selects the numbers of the orders that match a query, with push_back.
#include "../support.h"

#include <vector>

struct Order {
  uint32_t id;
  uint16_t quantity;
  uint8_t region;
  bool shipped;
};

class OrderBook {
public:
  void add(const Order &order) { orders_.push_back(order); }

  std::vector<uint32_t> openAndLarge(int least) const {
    std::vector<uint32_t> found;
    // Hot loop
    for (const Order &order : orders_) {
      if (!order.shipped && order.quantity >= least)
        found.push_back(order.id);
    }
    return found;
  }

private:
  std::vector<Order> orders_;
};

int main(int argc, char **argv) {
  OrderBook book;
  for (uint32_t id = 0; id < 60000; ++id)
    book.add({id, uint16_t(noise(id, id * id)), uint8_t(id % 7),
              noise(id * id, id) < 90});
  uint64_t sum = 0;
  for (long round = 0; round < rounds_to_run(argc, argv, 1200); ++round) {
    const std::vector<uint32_t> found =
        book.openAndLarge(100 + int(round % 40));
    sum = checksum(sum + found.size(), &found[found.size() / 2], 64);
  }
  print_checksum(sum);
}

// Joins orders to customers through a hash table with open addressing.
#include "../support.h"

#include <vector>

class CustomerIndex {
public:
  explicit CustomerIndex(size_t capacity)
      : slots_(capacity), mask_(capacity - 1) {}

  void insert(uint64_t id, uint64_t region) {
    size_t at = hash(id) & mask_;
    while (slots_[at].id != 0)
      at = (at + 1) & mask_;
    slots_[at] = {id, region};
  }

  const uint64_t *find(uint64_t id) const {
    for (size_t at = hash(id) & mask_;; at = (at + 1) & mask_) {
      const Slot &slot = slots_[at];
      if (slot.id == id)
        return &slot.region;
      if (slot.id == 0)
        return nullptr;
    }
  }

private:
  struct Slot {
    uint64_t id, region;
  };
  static size_t hash(uint64_t id) {
    id *= 0x9e3779b97f4a7c15U;
    return id ^ id >> 29;
  }

  std::vector<Slot> slots_;
  size_t mask_;
};

struct Order {
  uint32_t customer, amount;
};

int main(int argc, char **argv) {
#ifdef SMALL
  const uint32_t customers = 1 << 11;
#else
  const uint32_t customers = 1 << 21;
#endif
  CustomerIndex index(size_t{4} * customers);
  for (uint64_t id = 1; id <= customers / 4; ++id)
    index.insert(id * 4, id % 16);
  std::vector<Order> orders(1 << 20);
  for (size_t i = 0; i < orders.size(); ++i)
    orders[i] = {scatter(i) % customers + 1, uint32_t(noise(i, 0))};

  uint64_t revenue[16] = {};
  for (long round = rounds_to_run(argc, argv, 6); round > 0; --round)
    // Hot loop
    for (const Order &order : orders)
      if (const uint64_t *region = index.find(order.customer))
        revenue[*region] += order.amount;
  print_checksum(checksum(0, revenue, sizeof revenue));
}

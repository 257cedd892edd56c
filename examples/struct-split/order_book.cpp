// Fills go to orders at random, and need 8 bytes of each.
#include "../support.h"

#include <array>
#include <memory>

struct Order {
  long id;
  char client[48], venue[16];
  int price, open;
  long entered, amended, notes[4];
};

constexpr unsigned kOrders = 1 << 18;

struct Book {
  std::array<Order, kOrders> orders;

  long fill(unsigned at, int size) {
    Order &order = orders[at];
    const int done = order.open < size ? order.open : size;
    order.open += 8 - done;
    return static_cast<long>(done) * order.price;
  }
};

int main(int argc, char **argv) {
  const auto book = std::make_unique<Book>();
  for (unsigned i = 0; i < kOrders; ++i) {
    book->orders[i].id = i;
    book->orders[i].price = noise(i, 0);
    book->orders[i].open = noise(i, 1);
  }
  long turnover = 0;
  unsigned state = 1;
  // Hot loop
  for (long left = rounds_to_run(argc, argv, 40) * 1000000; left > 0; --left) {
    state = state * 1664525 + 1013904223;
    turnover += book->fill(state >> 14, state & 15);
  }
  printf("%ld %ld\n", turnover, book->orders[9].id);
}

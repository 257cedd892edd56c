// Prices the lines of invoices: each names an offer, which names a product.
#include "../support.h"

enum { LINES = 1 << 20, OFFERS = 1 << 24, PRODUCTS = 1 << 24 };

static uint32_t offer_of_line[LINES], product_of_offer[OFFERS];
static uint32_t price_of_product[PRODUCTS];

static uint32_t digit_sum(uint32_t number) {
  uint32_t sum = 0;
  for (; number != 0; number /= 10)
    sum += number % 10;
  return sum;
}

int main(int argc, char **argv) {
  for (size_t i = 0; i < LINES; ++i)
    offer_of_line[i] = scatter(i) % OFFERS;
  for (size_t i = 0; i < OFFERS; ++i) {
    product_of_offer[i] = scatter(i + LINES) % PRODUCTS;
    price_of_product[i] = (uint32_t)i >> (i & 15);
  }

  uint64_t total = 0;
  for (long round = rounds_to_run(argc, argv, 3); round > 0; --round)
    // Hot loop
    for (int line = 0; line < LINES; ++line) {
      const uint32_t product = product_of_offer[offer_of_line[line]];
      total += digit_sum(price_of_product[product]);
    }
  print_checksum(total);
}

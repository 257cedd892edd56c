#include "stock.h"

#include <cstdio>

int main() {
  Stock stock(200000);
  long total = 0;
  for (int day = 0; day < 1000; day++) {
    stock.Sell(day * 31);
    total += stock.Shortfall(day % 9);
  }
  std::printf("%ld %s\n", total, stock.Get(5).title);
}

// Values the stock of a warehouse under changing price rules.
#include "../../../support.h"
#include "warehouse.h"

int main(int argc, char **argv) {
  Warehouse warehouse;
  for (size_t i = 0; i < 2000; ++i)
    warehouse.receive(
        "article-number-" + std::to_string(100000 + i),
        {std::string(60, 'd'), std::vector<int>(6, noise(i, 0)), noise(i, 1)});

  uint64_t sum = 0;
  for (long day = rounds_to_run(argc, argv, 999); day > 0; --day)
    sum = sum * 31 + uint64_t(warehouse.value(ListPrice()) -
                              warehouse.value(Clearance(day % 50)));
  print_checksum(sum);
}

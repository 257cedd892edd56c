#include "warehouse.h"

void Warehouse::receive(const std::string &code, Article article) {
  articles[code] = std::move(article);
}

long Warehouse::value(const Pricing &pricing) const {
  long total = 0;
  // Hot loop
  for (std::pair<std::string, Article> entry : articles)
    total += pricing.value_of(entry.second);
  return total;
}

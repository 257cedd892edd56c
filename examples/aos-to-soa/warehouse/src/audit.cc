#include "stock.h"

long Stock::Shortfall(int extra) const {
  long missing = 0;
  // Hot loop
  for (const Article *a = articles_; a != articles_ + size_; ++a) {
    const int gap = a->minimum + extra - a->quantity;
    missing += gap > 0 ? gap : 0;
  }
  return missing;
}

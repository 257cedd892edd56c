#include "pricing.h"

#include <numeric>

long ListPrice::value_of(Article article) const {
  return article.cents *
         std::accumulate(article.batches.begin(), article.batches.end(), 0L);
}

long Clearance::value_of(Article article) const {
  return article.cents * article.batches.front() * (100 - percent_off) / 100;
}

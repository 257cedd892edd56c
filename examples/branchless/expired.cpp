// Drops the expired entries of a table, with the library's algorithm.
#include "../support.h"

#include <algorithm>
#include <vector>

struct Lease {
  uint32_t holder, until;
};

static void dropExpired(std::vector<Lease> &leases, uint32_t now) {
  const auto isOver = [now](const Lease &lease) { return lease.until < now; };
  // Hot test
  const auto end = std::remove_if(leases.begin(), leases.end(), isOver);
  leases.erase(end, leases.end());
}

int main(int argc, char **argv) {
  std::vector<Lease> all(100000), leases;
  for (uint32_t i = 0; i < all.size(); ++i)
    all[i] = {i, scatter(i) % 1000};

  uint64_t sum = 0;
  for (long round = rounds_to_run(argc, argv, 1000); round > 0; --round) {
    leases = all;
    dropExpired(leases, uint32_t(400 + round % 200));
    sum = checksum(sum + leases.size(), &leases[leases.size() / 2], 64);
  }
  print_checksum(sum);
}

// Books payments to accounts whose figures are kept in three vectors.
#include "../support.h"

#include <vector>

class Ledger {
public:
  explicit Ledger(size_t accounts)
      : balance_(accounts), payments_(accounts), limit_(accounts, 200) {}

  bool book(size_t account, int amount) {
    balance_[account] += amount;
    ++payments_[account];
    return amount > limit_[account];
  }
  long mean(size_t account) const {
    return balance_[account] / (payments_[account] + 1);
  }

private:
  std::vector<long> balance_;
  std::vector<int> payments_;
  std::vector<int> limit_;
};

int main(int argc, char **argv) {
  const size_t accounts = 1 << 22;
  const long payments = rounds_to_run(argc, argv, 12000000);
  Ledger ledger(accounts);
  uint64_t state = 7, large = 0;
  // Hot loop
  for (long payment = 0; payment < payments; ++payment) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    large += ledger.book(state >> 42, static_cast<int>(state >> 20 & 255));
  }
  print_checksum(large + ledger.mean(12345));
}

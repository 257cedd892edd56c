// Runs a large automaton, whose every step waits for the one before.
#include "../support.h"

#include <vector>

class Automaton {
public:
  explicit Automaton(uint32_t states) : next_(size_t{4} * states) {
    for (size_t i = 0; i < next_.size(); ++i)
      next_[i] = scatter(i) & (states - 1);
  }
  uint32_t step(uint32_t state, unsigned symbol) const {
    return next_[size_t{4} * state + symbol];
  }

private:
  std::vector<uint32_t> next_;
};

int main(int argc, char **argv) {
#ifdef SMALL
  const Automaton machine(1 << 12);
#else
  const Automaton machine(1 << 23);
#endif
  uint32_t state = 0;
  // Hot loop
  for (long at = rounds_to_run(argc, argv, 1500000); at > 0; --at)
    state = machine.step(state, noise(at, 0) & 3);
  print_checksum(state);
}

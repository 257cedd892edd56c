// Sends messages through many handlers, each with checks that never fail.
#include "../support.h"

#include <utility>

struct State {
  uint64_t words[8];
  uint64_t limit, faults;
};

template <int Id, int Step> static inline void advance(State *state) {
  uint64_t &word = state->words[(Id + Step) % 8];
  // Hot test
  if (word >= state->limit) {
    for (int i = 0; i < 8; ++i)
      state->faults += (state->words[i] >> Step) * (Id + i);
    printf("handler %d, step %d: %" PRIu64 "\n", Id, Step, state->faults);
  }
  word = (word + Id * 31 + Step) & 0xffffff;
}

template <int Id> [[gnu::noinline]] static void handle(State *state) {
  advance<Id, 0>(state);
  advance<Id, 1>(state);
  advance<Id, 2>(state);
  advance<Id, 3>(state);
}

template <int... Ids>
static void run(State *state, long rounds, std::integer_sequence<int, Ids...>) {
  for (; rounds > 0; --rounds)
    (handle<Ids>(state), ...);
}

int main(int argc, char **argv) {
  State state = {{1, 2, 3, 4, 5, 6, 7, 8}, uint64_t(argc) << 32, 0};
  run(&state, rounds_to_run(argc, argv, 300000),
      std::make_integer_sequence<int, 250>());
  print_checksum(checksum(0, &state, sizeof state));
}

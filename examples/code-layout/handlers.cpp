// Sends messages through many handlers, each with checks that never fail.
#include "../support.h"

#include <utility>

struct State {
  uint64_t words[8];
  uint64_t limit, faults;
};

static void complain(State *state, int handler, int step) {
  for (int i = 0; i < 8; ++i)
    state->faults += (state->words[i] >> step) * (handler + i);
  printf("handler %d, step %d: %" PRIu64 "\n", handler, step, state->faults);
}

template <int Id, int Step> static inline void advance(State *state) {
  uint64_t &word = state->words[(Id + Step) % 8];
  // Hot test
  if (word >= state->limit)
    complain(state, Id, Step);
  word = (word + Id * 31 + Step) & 0xffffff;
}

template <int Id> static void handle(State *state) {
  advance<Id, 0>(state);
  advance<Id, 1>(state);
  advance<Id, 2>(state);
  advance<Id, 3>(state);
}

template <int... Ids>
static void run(State *state, long rounds, std::integer_sequence<int, Ids...>) {
  static void (*const volatile handlers[])(State *) = {handle<Ids>...};
  for (; rounds > 0; --rounds)
    for (const auto handler : handlers)
      handler(state);
}

int main(int argc, char **argv) {
  State state = {{1, 2, 3, 4, 5, 6, 7, 8}, uint64_t(argc) << 32, 0};
  run(&state, rounds_to_run(argc, argv, 100000),
      std::make_integer_sequence<int, 400>());
  print_checksum(checksum(0, &state, sizeof state));
}

// A kernel does a fixed amount of work, and can do it with causes of slowness
// taken away: its data fits the first cache, its branches follow a pattern, or
// its code is packed. The instructions that it runs stay the same.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

enum Cause : unsigned { Memory = 1, Mispredicts = 2, Frontend = 4 };

constexpr size_t KiB = 1024, MiB = 1024 * KiB;

struct Kernel {
  virtual ~Kernel() = default;
  /// Functions named so are left out of the profile.
  virtual void prepare(unsigned causes) { (void)causes; }
  /// Takes some milliseconds.
  virtual uint64_t run() = 0;
};

struct Listing {
  /// "tuned" if the model was adjusted with it in view, else "unseen".
  std::string set;
  /// Those that it can do without.
  unsigned causes;
  /// It mixes several bottlenecks.
  bool blend;
  std::function<std::unique_ptr<Kernel>()> make;
};

inline std::map<std::string, Listing> &kernels() {
  static std::map<std::string, Listing> all;
  return all;
}

template <typename K>
bool list(const char *set, const char *name, unsigned causes,
          bool blend = false) {
  kernels()[name] = {set, causes, blend, [] { return std::make_unique<K>(); }};
  return true;
}

/// Two kernels that take turns.
template <typename A, typename B> struct Turns : Kernel {
  A a;
  B b;
  void prepare(unsigned causes) override {
    a.prepare(causes);
    b.prepare(causes);
  }
  uint64_t run() override { return a.run() + b.run(); }
};

[[gnu::always_inline]] inline uint64_t next_random(uint64_t &state) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return state >> 33;
}

/// How many elements there are: all, or those that fit the first cache.
template <typename T> size_t elements(unsigned causes, size_t bytes) {
  return (causes & Memory ? bytes : 8 * KiB) / sizeof(T);
}

/// Bytes below `choices`, too many for any predictor to learn. Without
/// mispredicts, the same number of each comes in long runs.
[[gnu::noinline]] inline std::vector<uint8_t>
prepare_dice(unsigned causes, unsigned choices, size_t count = MiB) {
  std::vector<uint8_t> dice(count);
  uint64_t state = 1;
  for (size_t i = 0; i < count; i++)
    dice[i] = causes & Mispredicts ? next_random(state) % choices
                                   : i * choices / count;
  return dice;
}

/// Keeps a value in a register, so the compiler cannot see through it.
template <typename T> [[gnu::always_inline]] inline void opaque(T &value) {
  asm volatile("" : "+r"(value));
}

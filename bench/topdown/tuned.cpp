// The kernels that the model was adjusted on.
#include "kernel.h"

#include <cmath>
#include <numeric>

namespace {

template <size_t Bytes, size_t Steps> struct Chase : Kernel {
  struct alignas(64) Node {
    Node *next;
  };
  std::vector<Node> nodes;
  Node *at = nullptr;
  void prepare(unsigned causes) override {
    nodes.resize(elements<Node>(causes, Bytes));
    for (Node &n : nodes)
      n.next = &n;
    uint64_t state = 1;
    for (size_t i = nodes.size() - 1; i > 0; i--)
      std::swap(nodes[i].next, nodes[next_random(state) % i].next);
    at = nodes.data();
  }
  [[gnu::noinline]] uint64_t run() override {
    Node *n = at;
    for (size_t i = 0; i < Steps; i++)
      n = n->next;
    at = n;
    return n == nodes.data();
  }
};

template <size_t Bytes, size_t Stride> struct Sum : Kernel {
  std::vector<uint32_t> data;
  void prepare(unsigned causes) override {
    data.assign(elements<uint32_t>(causes, Bytes) * (causes & Memory ? 1 : 2),
                3);
  }
  [[gnu::noinline]] uint64_t run() override {
    uint32_t sum = 0;
    for (size_t done = 0; done < 128 * MiB / 4; done += data.size()) {
      opaque(sum);
      for (size_t i = 0; i < data.size(); i += Stride)
        sum += data[i];
    }
    return sum;
  }
};

template <size_t Bytes> struct Gather : Kernel {
  std::vector<uint32_t> table;
  uint64_t state = 1;
  void prepare(unsigned causes) override {
    table.assign(elements<uint32_t>(causes, Bytes), 3);
  }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t sum = 0, s = state;
    const size_t mask = table.size() - 1;
    for (int i = 0; i < 1'000'000; i++)
      sum += table[next_random(s) & mask];
    state = s;
    return sum;
  }
};

struct Histogram : Kernel {
  std::vector<uint32_t> counts;
  uint64_t state = 1;
  void prepare(unsigned causes) override {
    counts.assign(elements<uint32_t>(causes, 128 * MiB), 1);
  }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t s = state;
    const size_t mask = counts.size() - 1;
    for (int i = 0; i < 1'000'000; i++)
      counts[next_random(s) & mask]++;
    return state = s;
  }
};

struct Columns : Kernel {
  static constexpr size_t Side = 3000;
  std::vector<uint32_t> cells;
  size_t row_length = 0, column = 0;
  void prepare(unsigned causes) override {
    row_length = causes & Memory ? Side : 1;
    cells.assign(Side * row_length + Side, 3);
  }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t sum = 0;
    for (int n = 0; n < 500; n++, column = (column + 1) % Side)
      for (size_t row = 0; row < Side; row++) {
        sum += cells[row * row_length + column];
        opaque(sum);
      }
    return sum;
  }
};

/// A branch that is taken once in Odds.
template <unsigned Odds> struct Coins : Kernel {
  std::vector<uint8_t> dice;
  void prepare(unsigned causes) override { dice = prepare_dice(causes, Odds); }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t a = 0, b = 0;
    for (const uint8_t die : dice) {
      if (die == 0) {
        a += b;
        opaque(a);
      }
      b += die;
    }
    return a + b;
  }
};

struct Dispatch : Kernel {
  template <int N> [[gnu::noinline]] static uint64_t step(uint64_t x) {
    return (x ^ N) + (x >> N);
  }
  std::vector<uint8_t> dice;
  void prepare(unsigned causes) override { dice = prepare_dice(causes, 4); }
  [[gnu::noinline]] uint64_t run() override {
    static constexpr uint64_t (*steps[])(uint64_t) = {step<1>, step<2>, step<3>,
                                                      step<4>};
    uint64_t x = 1;
    for (const uint8_t die : dice)
      x = steps[die](x);
    return x;
  }
};

struct Remainders : Kernel {
  [[gnu::noinline]] uint64_t run() override {
    uint64_t x = 12345, m = 1000003;
    opaque(m);
    for (int i = 0; i < 500'000; i++)
      x = (x * 48271 + i) % m;
    return x;
  }
};

struct Polynomial : Kernel {
  double x = 0.5;
  [[gnu::noinline]] uint64_t run() override {
    double y = x;
    for (int i = 0; i < 2'000'000; i++)
      y = y * 0.999 + 0.25;
    x = y;
    return uint64_t(y);
  }
};

struct Mixer : Kernel {
  [[gnu::noinline]] uint64_t run() override {
    uint64_t a = 1, b = 2, c = 3, d = 4, e = 5, f = 6;
    for (uint64_t i = 0; i < 4'000'000; i++) {
      a += i, b ^= i, c -= i, d |= i, e += i, f ^= i;
      opaque(a), opaque(b), opaque(c), opaque(d), opaque(e), opaque(f);
    }
    return a + b + c + d + e + f;
  }
};

struct Multiplier : Kernel {
  [[gnu::noinline]] uint64_t run() override {
    uint64_t a = 1, b = 3, c = 5, d = 7, e = 9;
    for (uint64_t i = 1; i < 4'000'000; i += 2) {
      a *= i, b *= i, c *= i, d *= i, e *= i;
      opaque(a), opaque(b), opaque(c), opaque(d), opaque(e);
    }
    return a + b + c + d + e;
  }
};

#define FOUR_SUMS                                                              \
  "addq $1000, %%r8\n addq $1000, %%r9\n addq $1000, %%r10\n addq $1000, "     \
  "%%r11\n"

/// Blocks of code that follow each other, or that jump over padding.
template <int Blocks, bool Jumps> struct Sprawl : Kernel {
  static constexpr int Packed = 40;
  bool sprawls = false;
  void prepare(unsigned causes) override { sprawls = causes & Frontend; }
  template <int Count> [[gnu::noinline]] static void blocks() {
    // NOLINTNEXTLINE(bugprone-branch-clone): it does not see into assembly.
    if constexpr (Jumps)
      asm volatile(".rept %c0\n" FOUR_SUMS FOUR_SUMS
                   "jmp 1f\n .fill 70, 1, 0xcc\n 1:\n .endr" ::"i"(Count)
                   : "r8", "r9", "r10", "r11");
    else
      asm volatile(".rept %c0\n" FOUR_SUMS FOUR_SUMS ".endr" ::"i"(Count)
                   : "r8", "r9", "r10", "r11");
  }
  [[gnu::noinline]] uint64_t run() override {
    for (int done = 0; done < 1'600'000; done += sprawls ? Blocks : Packed)
      sprawls ? blocks<Blocks>() : blocks<Packed>();
    return 0;
  }
};

struct BinarySearch : Kernel {
  static constexpr int Levels = 24;
  std::vector<uint32_t> keys;
  size_t mask = 0;
  uint64_t state = 1, noise = 0;
  void prepare(unsigned causes) override {
    keys.assign(elements<uint32_t>(causes, 4 << Levels), 0);
    mask = keys.size() - 1;
    noise = causes & Mispredicts ? ~0ULL : 0;
  }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t sum = 0;
    for (int n = 0; n < 20'000; n++) {
      const size_t wanted =
          ((next_random(state) & noise) | (0x555555 & ~noise)) %
          (size_t{1} << Levels);
      size_t low = 0;
      for (size_t half = size_t{1} << (Levels - 1); half; half /= 2)
        if (low + half + keys[(low + half + half / 8) & mask] <= wanted) {
          low += half;
          opaque(low);
        }
      sum += low;
    }
    return sum;
  }
};

/// A coin flip, and a load that does not depend on it.
template <size_t Bytes> struct CoinsAndLoads : Gather<Bytes> {
  std::vector<uint8_t> dice;
  void prepare(unsigned causes) override {
    Gather<Bytes>::prepare(causes);
    dice = prepare_dice(causes, 2);
  }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t sum = 0, heads = 0, s = this->state;
    const size_t mask = this->table.size() - 1;
    for (const uint8_t die : dice) {
      sum += this->table[next_random(s) & mask];
      if (die) {
        heads++;
        opaque(heads);
      }
    }
    this->state = s;
    return sum + heads;
  }
};

struct RootsOfStream : Kernel {
  struct Body {
    double mass, rest[15];
  };
  std::vector<Body> bodies;
  void prepare(unsigned causes) override {
    bodies.assign(elements<Body>(causes, 128 * MiB), {2.5, {}});
  }
  [[gnu::noinline]] uint64_t run() override {
    double sum = 0;
    for (size_t done = 0; done < MiB; done += bodies.size())
      for (const Body &b : bodies)
        sum += 1 / std::sqrt(b.mass);
    return uint64_t(sum);
  }
};

constexpr auto Set = "tuned";
const bool listed[] = {
    list<Chase<128 * MiB, 50'000>>(Set, "chase-memory", Memory),
    list<Chase<4 * MiB, 300'000>>(Set, "chase-l3", Memory),
    list<Chase<192 * KiB, 1'000'000>>(Set, "chase-l2", Memory),
    list<Sum<128 * MiB, 1>>(Set, "stream", Memory),
    list<Sum<128 * MiB, 16>>(Set, "stride", Memory),
    list<Gather<128 * MiB>>(Set, "gather", Memory),
    list<Histogram>(Set, "histogram", Memory),
    list<Columns>(Set, "columns", Memory),
    list<Coins<2>>(Set, "coins", Mispredicts),
    list<Dispatch>(Set, "dispatch", Mispredicts),
    list<Remainders>(Set, "remainders", 0),
    list<Polynomial>(Set, "polynomial", 0),
    list<Mixer>(Set, "mixer", 0),
    list<Multiplier>(Set, "multiplier", 0),
    list<Sprawl<4000, false>>(Set, "long-code", Frontend),
    list<Sprawl<8000, true>>(Set, "jumpy-code", Frontend),
    list<Coins<8>>(Set, "rare-branch", Mispredicts, true),
    list<BinarySearch>(Set, "binary-search", Memory | Mispredicts, true),
    list<CoinsAndLoads<128 * MiB>>(Set, "coins-and-loads", Memory | Mispredicts,
                                   true),
    list<CoinsAndLoads<2 * MiB>>(Set, "coins-and-l3", Memory | Mispredicts,
                                 true),
    list<RootsOfStream>(Set, "roots-of-stream", Memory, true),
    list<Turns<Chase<128 * MiB, 30'000>, Polynomial>>(Set, "chase-then-chain",
                                                      Memory, true),
};

} // namespace

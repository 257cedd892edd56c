// The kernels that were written after the model was last adjusted.
#include "kernel.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

namespace {

[[gnu::noinline]] std::vector<uint32_t> prepare_indices(size_t count,
                                                        size_t below) {
  std::vector<uint32_t> indices(count);
  uint64_t state = 7;
  for (uint32_t &index : indices)
    index = next_random(state) % below;
  return indices;
}

/// Calls `pass` until it has covered `total` elements, `each` at a time.
template <typename Pass>
[[gnu::always_inline]] inline void repeat(size_t total, size_t each,
                                          Pass pass) {
  for (size_t done = 0; done < total; done += each) {
    pass();
    asm volatile("" ::: "memory");
  }
}

struct Triad : Kernel {
  std::vector<double> a, b, c;
  void prepare(unsigned causes) override {
    a = b = c = std::vector<double>(elements<double>(causes, 48 * MiB), 1.5);
  }
  [[gnu::noinline]] uint64_t run() override {
    repeat(6 * MiB, a.size(), [&] {
      for (size_t i = 0; i < a.size(); i++)
        a[i] = b[i] + 3 * c[i];
    });
    return uint64_t(a[1]);
  }
};

struct Particles : Kernel {
  struct Particle {
    float x, y, z, vx, vy, vz;
    char name[72];
  };
  std::vector<Particle> all;
  void prepare(unsigned causes) override {
    all.assign(causes & Memory ? MiB : 256, {1, 2, 3, 1, 1, 1, {}});
  }
  [[gnu::noinline]] uint64_t run() override {
    repeat(MiB, all.size(), [&] {
      for (Particle &p : all)
        p.x += p.vx * 0.01F;
    });
    return uint64_t(all[0].x);
  }
};

struct SparseProduct : Kernel {
  static constexpr size_t PerRow = 8;
  std::vector<uint32_t> columns;
  std::vector<float> x, y;
  void prepare(unsigned causes) override {
    x.assign(elements<float>(causes, 128 * MiB), 1);
    columns = prepare_indices(causes & Memory ? MiB : 2 * KiB, x.size());
    y.resize(columns.size() / PerRow);
  }
  [[gnu::noinline]] uint64_t run() override {
    repeat(MiB, columns.size(), [&] {
      for (size_t row = 0; row < y.size(); row++) {
        float sum = 0;
        for (size_t k = 0; k < PerRow; k++)
          sum += x[columns[row * PerRow + k]];
        y[row] = sum;
      }
    });
    return uint64_t(y[0]);
  }
};

/// Each lookup reads a bucket and then the node that it names.
template <size_t Bytes> struct Chained : Kernel {
  struct Entry {
    uint64_t key, value, spare[2];
  };
  std::vector<uint32_t> buckets;
  std::vector<Entry> entries;
  uint64_t state = 3;
  void prepare(unsigned causes) override {
    entries.assign(elements<Entry>(causes, Bytes), {1, 2, {}});
    buckets = prepare_indices(entries.size(), entries.size());
  }
  [[gnu::noinline]] const Entry &find(uint64_t key) const {
    return entries[buckets[(key * 0x9e3779b97f4a7c15 >> 30) &
                           (buckets.size() - 1)]];
  }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t sum = 0;
    for (int i = 0; i < 400'000; i++)
      sum += find(next_random(state)).value;
    return sum;
  }
};

struct TreeWalk : Kernel {
  std::vector<uint32_t> heap;
  uint64_t state = 5;
  void prepare(unsigned causes) override {
    heap = prepare_indices(elements<uint32_t>(causes, 64 * MiB), 1 << 30);
  }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t sum = 0;
    const size_t mask = heap.size() - 1;
    for (int n = 0; n < 20'000; n++) {
      const uint64_t path = next_random(state);
      size_t node = 1;
      for (int depth = 0; depth < 23; depth++)
        node = 2 * node + ((heap[node & mask] ^ (path >> depth)) & 1);
      sum += node;
    }
    return sum;
  }
};

struct Scatter : Kernel {
  std::vector<uint64_t> out;
  uint64_t state = 9;
  void prepare(unsigned causes) override {
    out.assign(elements<uint64_t>(causes, 64 * MiB), 1);
  }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t s = state, *const to = out.data();
    const size_t mask = out.size() - 1;
    for (uint64_t i = 0; i < 600'000; i++)
      to[next_random(s) & mask] = i;
    return state = s;
  }
};

struct Transpose : Kernel {
  static constexpr size_t Side = 2048;
  std::vector<float> from, to;
  size_t pitch = 0;
  void prepare(unsigned causes) override {
    pitch = causes & Memory ? Side : 1;
    from = to = std::vector<float>(Side * pitch + Side, 1);
  }
  [[gnu::noinline]] uint64_t run() override {
    for (size_t i = 0; i < Side; i++)
      for (size_t j = 0; j < Side; j++) {
        to[i * pitch + j] = from[j * pitch + i];
        opaque(j);
      }
    return uint64_t(to[3]);
  }
};

struct Tokenizer : Kernel {
  std::vector<uint8_t> text;
  void prepare(unsigned causes) override {
    text = prepare_dice(causes, 6);
    for (uint8_t &c : text)
      c = "a7 (z,"[c];
  }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t letters = 0, number = 0, depth = 0, spaces = 0;
    for (const uint8_t c : text) {
      if (c >= 'a')
        letters += c, opaque(letters);
      else if (c >= '0')
        number = number * 2 + c, opaque(number);
      else if (c == '(')
        depth++, opaque(depth);
      else
        spaces++, opaque(spaces);
    }
    return letters + number + depth + spaces;
  }
};

struct Shapes : Kernel {
  struct Shape {
    virtual ~Shape() = default;
    virtual uint64_t area(uint64_t size) const = 0;
  };
  template <int N> struct Polygon : Shape {
    uint64_t area(uint64_t size) const override { return size * size * N; }
  };
  std::array<std::unique_ptr<Shape>, 3> kinds{std::make_unique<Polygon<3>>(),
                                              std::make_unique<Polygon<5>>(),
                                              std::make_unique<Polygon<9>>()};
  std::vector<uint8_t> dice;
  void prepare(unsigned causes) override { dice = prepare_dice(causes, 3); }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t total = 0;
    for (size_t i = 0; i < dice.size(); i++)
      total += kinds[dice[i]]->area(i);
    return total;
  }
};

struct Bytecode : Kernel {
  std::vector<uint8_t> code;
  void prepare(unsigned causes) override { code = prepare_dice(causes, 8); }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t a = 1, b = 2, c = 3;
    for (const uint8_t op : code)
      switch (op) {
      case 0:
        a += b;
        break;
      case 1:
        b ^= c;
        break;
      case 2:
        c -= a;
        break;
      case 3:
        a <<= 1;
        break;
      case 4:
        b += 7;
        break;
      case 5:
        c |= 9;
        break;
      case 6:
        a = ~a;
        break;
      default:
        b >>= 1;
      }
    return a + b + c;
  }
};

struct Merge : Kernel {
  std::vector<uint32_t> left, right, out;
  void prepare(unsigned causes) override {
    const std::vector<uint8_t> dice = prepare_dice(causes, 2, 96 * KiB);
    for (uint32_t i = 0; i < dice.size(); i++)
      (dice[i] ? left : right).push_back(i);
    left.push_back(~0U);
    right.push_back(~0U);
    out.resize(dice.size());
  }
  [[gnu::noinline]] uint64_t run() override {
    repeat(10, 1, [&] {
      const uint32_t *l = left.data(), *r = right.data();
      for (uint32_t &next : out)
        if (*l < *r)
          next = *l++, opaque(l);
        else
          next = *r++, opaque(r);
    });
    return out[9];
  }
};

struct Newton : Kernel {
  double start = 2;
  [[gnu::noinline]] uint64_t run() override {
    double x = start;
    for (int i = 0; i < 300'000; i++)
      x = 0.5 * (x + i / x) + std::sqrt(x);
    return uint64_t(x);
  }
};

struct Fnv : Kernel {
  std::vector<uint8_t> text = std::vector<uint8_t>(4 * KiB, 'x');
  [[gnu::noinline]] uint64_t run() override {
    uint64_t hash = 14695981039346656037U;
    repeat(2 * MiB, text.size(), [&] {
      for (const uint8_t c : text)
        hash = (hash ^ c) * 1099511628211U;
    });
    return hash;
  }
};

struct Mandelbrot : Kernel {
  [[gnu::noinline]] uint64_t run() override {
    uint64_t steps = 0;
    for (int pixel = 0; pixel < 1000; pixel++) {
      const double cr = -0.2 + pixel * 1e-4;
      double re = 0, im = 0;
      for (int n = 0; n < 1000 && re * re + im * im < 4; n++, steps++) {
        const double next = re * re - im * im + cr;
        im = 2 * re * im + 0.1;
        re = next;
      }
    }
    return steps;
  }
};

struct Quotients : Kernel {
  std::vector<float> a = std::vector<float>(KiB, 3), b = a, c = a;
  [[gnu::noinline]] uint64_t run() override {
    repeat(8 * MiB, a.size(), [&] {
      for (size_t i = 0; i < a.size(); i++)
        c[i] = std::sqrt(a[i]) / b[i];
    });
    return uint64_t(c[2]);
  }
};

struct Blend : Kernel {
  std::vector<uint16_t> a = std::vector<uint16_t>(2 * KiB, 3), b = a, c = a;
  [[gnu::noinline]] uint64_t run() override {
    repeat(64 * MiB, a.size(), [&] {
      for (size_t i = 0; i < a.size(); i++)
        c[i] = ((a[i] + b[i]) ^ c[i]) + (a[i] & 15);
    });
    return c[2];
  }
};

/// Many small functions, or the same few over and over.
template <int Count, bool ByPointer> struct Handlers : Kernel {
  using Handler = uint64_t (*)(uint64_t, uint64_t);
  static constexpr int Few = 16;
  template <int N>
  [[gnu::noinline]] static uint64_t handle(uint64_t a, uint64_t b) {
    uint64_t c = a ^ N, d = b + N;
#pragma GCC unroll 6
    for (int i = 1; i <= 6; i++) {
      a += N * 1000 + i, b ^= N * 2000 + i, c -= N * 3000 + i,
          d |= N * 4000 + i;
      opaque(a), opaque(b), opaque(c), opaque(d);
    }
    return a + b + c + d;
  }
  template <int... N>
  [[gnu::noinline]] static uint64_t call(std::integer_sequence<int, N...>) {
    uint64_t sum = 0;
    ((sum += handle<N * 613 % Count + 1>(N, 1)), ...);
    return sum;
  }
  template <int... N>
  static std::vector<Handler> prepare_table(std::integer_sequence<int, N...>) {
    return {handle<N * 613 % Count + 1>...};
  }

  std::vector<Handler> table;
  void prepare(unsigned causes) override {
    table = prepare_table(std::make_integer_sequence<int, Count>());
    table.resize(causes & Frontend ? Count : Few);
  }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t sum = 0;
    repeat(400'000, table.size(), [&] {
      if (ByPointer)
        for (const Handler handler : table)
          sum += handler(3, 1);
      else if (table.size() == Few)
        sum += call(std::make_integer_sequence<int, Few>());
      else
        sum += call(std::make_integer_sequence<int, Count>());
    });
    return sum;
  }
};

struct Filter : Kernel {
  struct Row {
    uint64_t price, rest[7];
  };
  std::vector<Row> rows;
  std::vector<uint8_t> dice;
  void prepare(unsigned causes) override {
    rows.assign(elements<Row>(causes, 64 * MiB), {5, {}});
    dice = prepare_dice(causes, 2);
  }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t total = 0;
    const size_t mask = rows.size() - 1;
    for (size_t i = 0; i < dice.size(); i++)
      if (dice[i])
        total += rows[i & mask].price, opaque(total);
    return total;
  }
};

/// The branch waits for the load.
template <size_t Bytes> struct Membership : Kernel {
  std::vector<uint8_t> set;
  uint64_t state = 11, noise = 0;
  void prepare(unsigned causes) override {
    set.assign(elements<uint8_t>(causes, Bytes), 0);
    noise = causes & Mispredicts ? 1 : 0;
  }
  [[gnu::noinline]] uint64_t run() override {
    uint64_t found = 0, s = state;
    const size_t mask = set.size() - 1;
    for (int i = 0; i < 300'000; i++) {
      const uint64_t key = next_random(s);
      if (set[key & mask] ^ (key >> 30 & noise))
        found += key, opaque(found);
    }
    state = s;
    return found;
  }
};

struct Modular : Kernel {
  std::vector<uint32_t> table;
  uint64_t at = 1;
  void prepare(unsigned causes) override {
    table = prepare_indices(elements<uint32_t>(causes, MiB) - 3, 1 << 30);
  }
  [[gnu::noinline]] uint64_t run() override {
    for (uint64_t i = 0; i < 200'000; i++)
      at = (table[at] + i) % table.size();
    return at;
  }
};

struct Scoring : Kernel {
  std::vector<uint8_t> dice;
  double score = 1;
  void prepare(unsigned causes) override { dice = prepare_dice(causes, 2); }
  [[gnu::noinline]] uint64_t run() override {
    double s = score;
    uint64_t wins = 0;
    for (const uint8_t die : dice) {
      s = std::sqrt(s + 2);
      if (die)
        wins++, opaque(wins);
    }
    return wins + uint64_t(s);
  }
};

constexpr auto Set = "unseen";
const bool listed[] = {
    list<Triad>(Set, "triad", Memory),
    list<Particles>(Set, "particles", Memory),
    list<SparseProduct>(Set, "sparse-product", Memory),
    list<Chained<128 * MiB>>(Set, "chained-lookup", Memory),
    list<TreeWalk>(Set, "tree-walk", Memory),
    list<Scatter>(Set, "scatter", Memory),
    list<Transpose>(Set, "transpose", Memory),
    list<Tokenizer>(Set, "tokenizer", Mispredicts),
    list<Shapes>(Set, "shapes", Mispredicts),
    list<Bytecode>(Set, "bytecode", Mispredicts),
    list<Merge>(Set, "merge", Mispredicts),
    list<Newton>(Set, "newton", 0),
    list<Fnv>(Set, "fnv", 0),
    list<Mandelbrot>(Set, "mandelbrot", 0),
    list<Quotients>(Set, "quotients", 0),
    list<Blend>(Set, "blend", 0),
    list<Handlers<1500, false>>(Set, "many-calls", Frontend),
    list<Handlers<1500, true>>(Set, "many-handlers", Frontend),
    list<Filter>(Set, "filter", Memory | Mispredicts, true),
    list<Membership<64 * MiB>>(Set, "membership", Memory | Mispredicts, true),
    list<Membership<256 * KiB>>(Set, "membership-l2", Memory | Mispredicts,
                                true),
    list<Modular>(Set, "modular", Memory, true),
    list<Chained<2 * MiB>>(Set, "chained-l3", Memory, true),
    list<Scoring>(Set, "scoring", Mispredicts, true),
    list<Turns<Tokenizer, Particles>>(Set, "parse-then-move",
                                      Memory | Mispredicts, true),
    list<Turns<Turns<Fnv, Blend>, Scatter>>(Set, "hash-then-scatter", Memory,
                                            true),
    list<Turns<Handlers<1500, false>, Bytecode>>(Set, "calls-then-bytecode",
                                                 Frontend | Mispredicts, true),
    list<Turns<Triad, Newton>>(Set, "triad-then-newton", Memory, true),
    list<Turns<Merge, Quotients>>(Set, "merge-then-divide", Mispredicts, true),
};

} // namespace

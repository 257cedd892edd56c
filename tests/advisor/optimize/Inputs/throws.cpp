// Unwinds through hot code. With an argument, it also takes a way that training
// never saw.
#include <cstdio>

struct Counted {
  static inline unsigned long Ended = 0;
  ~Counted() { ++Ended; }
};

[[gnu::noinline]] unsigned step(unsigned X, bool Untrained) {
  const Counted Guard;
  if (X >> 16 == 0)
    throw static_cast<int>(X);
  if (Untrained && X >> 16 == 1)
    throw 0.5;
  return X * 69069 + 1;
}

int main(int Count, char **) {
  unsigned X = 1;
  for (int Round = 0; Round < 50'000'000; ++Round)
    try {
      X = step(X, Count > 1);
    } catch (int Small) {
      X = ~static_cast<unsigned>(Small + Round);
    } catch (double) {
      X = ~X - static_cast<unsigned>(Round);
    }
  std::printf("%u %lu\n", X, Counted::Ended);
}

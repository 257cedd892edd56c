// A class with private fields and member functions. A store to a byte may alias
// anything, a vector's own pointers too.
// Flags: -O3
#include "../support.h"

#include <cstdint>
#include <vector>

class Spark {
public:
  Spark(int seed, float x)
      : x_(x), heat_(noise(seed, 0)), fade_(noise(seed, 1) % 3) {}

  void cool() { heat_ = heat_ > fade_ ? heat_ - fade_ : 255; }
  int heat() const { return heat_; }
  float x() const { return x_ + trail_[0]; }

private:
  float x_;
  std::uint8_t heat_, fade_;
  float trail_[6] = {};
};

class Fire {
public:
  void add(int seed) { sparks_.emplace_back(seed, seed * 0.5f); }

  void tick() {
    // Hot loop
    for (auto &spark : sparks_)
      spark.cool();
  }

  double glow() const {
    double sum = 0;
    for (const auto &spark : sparks_)
      sum += spark.heat() * spark.x();
    return sum;
  }

private:
  std::vector<Spark> sparks_;
};

int main(int argc, char **argv) {
  Fire fire;
  for (int i = 0; i < 200000; ++i)
    fire.add(i);
  for (long round = rounds_to_run(argc, argv, 2000); round > 0; --round)
    fire.tick();
  printf("%a\n", fire.glow());
}

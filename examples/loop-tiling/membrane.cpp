// A vibrating membrane, on a grid that is larger than the caches of a core.
// Flags: -O3
#include "../support.h"

#include <vector>

#ifdef SMALL
static const int Side = 40, Steps = 200000;
#else
static const int Side = 2400, Steps = 48;
#endif

class Membrane {
public:
  explicit Membrane(int side)
      : m_side(side), m_height(side * side), m_speed(side * side) {
    for (int y = 1; y < side - 1; y += 7)
      for (int x = 1; x < side - 1; x += 5)
        m_height[at(x, y)] = static_cast<float>(noise(y, x));
  }

  void advance(long steps) {
    // Hot nest
    for (long step = 0; step < steps; ++step) {
      for (int y = 1; y < m_side - 1; ++y)
        for (int x = 1; x < m_side - 1; ++x)
          m_speed[at(x, y)] +=
              0.2F * (m_height[at(x - 1, y)] + m_height[at(x + 1, y)] +
                      m_height[at(x, y - 1)] + m_height[at(x, y + 1)] -
                      4 * m_height[at(x, y)]);
      for (int y = 1; y < m_side - 1; ++y)
        for (int x = 1; x < m_side - 1; ++x)
          m_height[at(x, y)] += m_speed[at(x, y)];
    }
  }

  uint64_t hash() const {
    return checksum(0, m_height.data(), m_height.size() * sizeof(float));
  }

private:
  int at(int x, int y) const { return y * m_side + x; }

  int m_side;
  std::vector<float> m_height, m_speed;
};

int main(int argc, char **argv) {
  Membrane drum(Side);
  drum.advance(rounds_to_run(argc, argv, Steps));
  print_checksum(drum.hash());
  return 0;
}

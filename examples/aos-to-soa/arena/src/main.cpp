#include "world.hpp"

#include <iostream>

int main() {
  game::World world;
  for (int i = 0; i < 150000; ++i)
    world.spawn("orc " + std::to_string(i), 500 + i % 700, i % 5 - 1);
  for (int frame = 1; frame <= 1500; ++frame) {
    regenerate(world, 1000 + frame);
    if (frame % 750 == 0)
      world.bury();
  }
  std::cout << world.entities().size() << ' '
            << world.entities().back().describe() << '\n';
}

#include "world.hpp"

#include <algorithm>

namespace game {

void regenerate(World &world, int limit) {
  // Hot loop
  for (auto &entity : world.entities())
    entity.health = std::min(limit, entity.health + entity.regeneration);
}

} // namespace game

#include "world.hpp"

#include <algorithm>

namespace game {

std::string Entity::describe() const {
  return name + " " + std::to_string(health);
}

void World::spawn(std::string name, int health, int regeneration) {
  Entity entity{};
  entity.name = std::move(name);
  entity.health = health;
  entity.regeneration = regeneration;
  entities_.push_back(std::move(entity));
}

void World::bury() {
  entities_.erase(std::remove_if(entities_.begin(), entities_.end(),
                                 [](const Entity &e) { return e.dead(); }),
                  entities_.end());
}

} // namespace game

#pragma once

#include <string>
#include <vector>

namespace game {

struct Entity {
  std::string name;
  float transform[12];
  int health, regeneration;
  unsigned team;

  bool dead() const { return health <= 0; }
  std::string describe() const;
};

using Entities = std::vector<Entity>;

class World {
public:
  void spawn(std::string name, int health, int regeneration);
  void bury();
  Entities &entities() { return entities_; }

private:
  Entities entities_;
};

void regenerate(World &world, int limit);

} // namespace game

// A step of a particle simulation as four range-based passes over one vector.
#include "../support.h"

#include <vector>

#ifdef SMALL
const size_t count = 400;
#else
const size_t count = 2000000;
#endif

struct Particle {
  double x, y, vx, vy, mass, age;
};

class Swarm {
public:
  Swarm() : particles_(count) {
    for (size_t i = 0; i < count; ++i)
      particles_[i] = {i * 0.5, i * 0.25, noise(i, 0) / 9.0, 1, 2, 0};
  }

  double step(double dt) {
    // Hot loop
    for (Particle &p : particles_)
      p.vy -= 9.81 * dt;

    for (Particle &p : particles_) {
      p.x += p.vx * dt;
      p.y += p.vy * dt;
    }

    for (Particle &p : particles_)
      p.age += dt;

    // The kinetic energy, doubled.
    double energy = 0;
    for (const Particle &p : particles_)
      energy += p.mass * (p.vx * p.vx + p.vy * p.vy);
    return energy / 2;
  }

  const Particle &last() const { return particles_.back(); }

private:
  std::vector<Particle> particles_;
};

int main(int argc, char **argv) {
  Swarm swarm;
  double energy = 0;
  for (long round = rounds_to_run(argc, argv, 50000000 / count); round > 0;
       --round)
    energy += swarm.step(0.001);
  printf("%a %a %a\n", energy, swarm.last().y, swarm.last().age);
}

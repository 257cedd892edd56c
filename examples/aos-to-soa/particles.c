// Particles from malloc. The loop writes three columns and reads three more, so
// it is vectorised only if the compiler knows that they do not overlap.
// Flags: -O3
#include "../support.h"

typedef struct {
  float x, y, z, vx, vy, vz;
  float mass, charge;
  int id, cell;
  char label[24];
} particle_t;

__attribute__((noinline)) static void advance(particle_t *ps, int n, float dt) {
  // Hot loop
  for (int i = 0; i < n; i++) {
    ps[i].x += ps[i].vx * dt;
    ps[i].y += ps[i].vy * dt;
    ps[i].z += ps[i].vz * dt;
  }
}

int main(int argc, char **argv) {
  const int n = 1 << 18;
  particle_t *ps = malloc(n * sizeof *ps);
  if (!ps)
    return 1;
  for (int i = 0; i < n; i++) {
    particle_t *p = &ps[i];
    p->x = p->y = p->z = 0;
    p->vx = noise(i, 0);
    p->vy = noise(i, 1);
    p->vz = noise(i, 2);
    p->id = i;
    snprintf(p->label, sizeof p->label, "p%d", i);
  }
  for (long step = rounds_to_run(argc, argv, 600); step > 0; step--)
    advance(ps, n, 0.01f);
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += ps[i].x + ps[i].y - ps[i].z;
  printf("%a %s\n", sum, ps[n / 2].label);
  free(ps);
  return 0;
}

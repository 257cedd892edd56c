#pragma once

#include <stddef.h>

typedef struct Vec3 {
  double x, y, z;
} Vec3;

typedef struct Star {
  Vec3 position, velocity, force;
  double mass, age, metals;
  char catalogue[32];
} Star;

typedef struct Galaxy {
  Star *stars;
  size_t count, capacity;
} Galaxy;

void galaxy_add(Galaxy *g, Star star);
void galaxy_remove(Galaxy *g, size_t index);
void star_print(const Star *star);
double tide_at(const Star *stars, size_t count, Vec3 at);

#include "scale.h"

enum { Size = 2048 };
int table[Size][Size];

void add(int amount) {
  /* Größe 😀 */ for (int x = 0; x < Size; ++x)
    for (int y = 0; y < Size; ++y)
      /* 世界 😀 */ table[y][x] += scaled(amount) + x;
}

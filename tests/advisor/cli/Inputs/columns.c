/* Walks a table down its columns. The argument is the exit status. */
#include <stdio.h>
#include <stdlib.h>

enum { Size = 2048 };
static int table[Size][Size];

static void add(int amount) {
  for (int x = 0; x < Size; ++x)
    for (int y = 0; y < Size; ++y)
      table[y][x] = table[y][x] / 2 + amount + x;
}

int main(int argc, char **argv) {
  for (int pass = 0; pass < 20; ++pass)
    add(pass);
  printf("result %d\n", table[5][argc]);
  return argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
}

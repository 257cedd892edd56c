// Follows a list of moves, and notes how far from home they lead.
#include "../support.h"

static long farthest(const char *moves, size_t count) {
  long x = 0, y = 0, most = 0;
  // Hot loop
  for (size_t i = 0; i < count; i++) {
    switch (moves[i]) {
    case 'N':
      y++;
      break;
    case 'S':
      y--;
      break;
    case 'E':
      x++;
      break;
    case 'W':
      x--;
      break;
    default:
      break;
    }
    const long distance = x * x + y * y;
    if (distance > most)
      most = distance;
  }
  return most;
}

int main(int argc, char **argv) {
  enum { count = 500000 };
  static char moves[count];
  for (size_t i = 0; i < count; i++)
    moves[i] = "NSEW"[noise(i, i * i) / 64];
  uint64_t sum = 0;
  for (long round = 0; round < rounds_to_run(argc, argv, 100); round++)
    sum = sum * 31 + (uint64_t)farthest(moves + round % 999, count - 999);
  print_checksum(sum);
  return 0;
}

// Walks a list whose nodes lie in random order. No address is known early.
// Expect: advice
#include "../support.h"

struct Node {
  struct Node *next;
  uint64_t payload[7];
};

int main(int argc, char **argv) {
  const uint32_t count = 1 << 21;
  struct Node *nodes = malloc(count * sizeof *nodes);
  for (uint32_t i = 0; i < count; ++i)
    nodes[i] = (struct Node){&nodes[(i * 1664525 + 1013904223) % count], {i}};

  uint64_t sum = 0;
  const struct Node *node = nodes;
  // Hot loop
  for (long left = rounds_to_run(argc, argv, 2000000); left > 0; --left) {
    sum = sum * 3 + node->payload[0];
    node = node->next;
  }
  print_checksum(sum);
}

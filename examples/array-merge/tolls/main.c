// What it costs to visit junctions at random, as they get busier.
#include "network.h"

#include <stdio.h>

int main(void) {
  Network network;
  network_build(&network, 5000000);
  printf("%lu\n", drive(&network, 12000000));
  network_free(&network);
  return 0;
}

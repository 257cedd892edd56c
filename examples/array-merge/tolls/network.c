#include "network.h"

#include <stdlib.h>

void network_build(Network *network, unsigned junctions) {
  network->junctions = junctions;
  network->toll = malloc(junctions * sizeof(unsigned));
  network->delay = malloc(junctions * sizeof(unsigned));
  network->passes = calloc(junctions, sizeof(unsigned));
  for (unsigned i = 0; i < junctions; i++) {
    network->toll[i] = i % 7;
    network->delay[i] = i % 13;
  }
}

void network_free(Network *network) {
  free(network->toll);
  free(network->delay);
  free(network->passes);
}

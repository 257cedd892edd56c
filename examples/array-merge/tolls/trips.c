#include "network.h"

unsigned long drive(Network *network, unsigned long stops) {
  unsigned long cost = 0, state = 1;
  // Hot loop
  for (unsigned long stop = 0; stop < stops; stop++) {
    state = state * 6364136223846793005UL + 1;
    const unsigned long at = (state >> 32) * network->junctions >> 32;
    cost += network->toll[at] + network->delay[at] * network->passes[at]++;
  }
  return cost;
}

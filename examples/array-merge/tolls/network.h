// A road network, with an array for each property of a junction.
#pragma once

typedef struct {
  unsigned junctions;
  unsigned *toll;
  unsigned *delay;
  unsigned *passes;
} Network;

void network_build(Network *network, unsigned junctions);
void network_free(Network *network);
unsigned long drive(Network *network, unsigned long stops);

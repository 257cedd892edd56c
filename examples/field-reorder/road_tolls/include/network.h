#pragma once

#include <cstdint>
#include <vector>

struct Junction {
  /// The junctions that its two roads lead to.
  uint32_t left;
  char name[92];
  uint32_t right;
  double latitude, longitude;
  char district[72];
  int32_t toll; ///< In cents.
  char history[60];
};

using Network = std::vector<Junction>;

Network buildNetwork(uint32_t junctions);
/// The tolls that some cars pay on a trip of so many roads.
int64_t drive(const Network &network, long roads);
void describe(const Junction &junction);

// Finds how far each town is from a few depots, by breadth-first search.
#include "../support.h"

#include <vector>

class Network {
public:
  explicit Network(size_t towns) : roads(towns) {}
  void connect(size_t a, size_t b) {
    roads[a].push_back(b);
    roads[b].push_back(a);
  }
  size_t towns() const { return roads.size(); }
  std::vector<size_t> neighbours(size_t town) const {
    // Hot loop
    return roads[town];
  }

private:
  std::vector<std::vector<size_t>> roads;
};

static uint64_t total_distance(const Network &network, size_t depot) {
  std::vector<int> distance(network.towns(), -1);
  std::vector<size_t> queue(network.towns());
  size_t head = 0, tail = 0;
  uint64_t total = 0;
  distance[queue[tail++] = depot] = 0;
  while (head < tail) {
    const size_t town = queue[head++];
    total += uint64_t(distance[town]);
    for (size_t i = 0; i < network.neighbours(town).size(); ++i) {
      const size_t next = network.neighbours(town)[i];
      if (distance[next] < 0)
        distance[queue[tail++] = next] = distance[town] + 1;
    }
  }
  return total;
}

int main(int argc, char **argv) {
  constexpr size_t side = 70;
  Network network(side * side);
  for (size_t town = 0; town + side < network.towns(); ++town) {
    network.connect(town, town + 1);
    network.connect(town, town + side);
  }
  uint64_t sum = 0;
  for (long depot = rounds_to_run(argc, argv, 500); depot > 0; --depot)
    sum = sum * 31 + total_distance(network, size_t(depot) % side);
  print_checksum(sum);
}

// Searches a sparse graph breadth first, with a queue that grows as it is read.
#include "../support.h"

#include <vector>

struct Graph {
  std::vector<uint32_t> first, neighbours;
};

static std::vector<int> distances_from(const Graph &graph, uint32_t source) {
  std::vector<int> distance(graph.first.size() - 1, -1);
  std::vector<uint32_t> queue;
  queue.reserve(distance.size());
  queue.push_back(source);
  distance[source] = 0;
  // Hot nest
  for (size_t head = 0; head < queue.size(); ++head) {
    const uint32_t from = queue[head];
    for (uint32_t e = graph.first[from]; e < graph.first[from + 1]; ++e) {
      const uint32_t to = graph.neighbours[e];
      if (distance[to] < 0) {
        distance[to] = distance[from] + 1;
        queue.push_back(to);
      }
    }
  }
  return distance;
}

int main() {
  const uint32_t vertices = 1 << 22;
  Graph graph;
  graph.first.resize(vertices + 1);
  for (uint32_t v = 0; v < vertices; ++v)
    graph.first[v + 1] = graph.first[v] + 1 + noise(v, 0) % 4;
  graph.neighbours.resize(graph.first.back());
  for (size_t e = 0; e < graph.neighbours.size(); ++e)
    graph.neighbours[e] = scatter(e) % vertices;

  const std::vector<int> distance = distances_from(graph, 1);
  print_checksum(checksum(0, distance.data(), vertices * sizeof(int)));
}

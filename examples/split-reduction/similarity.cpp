// Finds the document nearest to a query by cosine similarity: three sums in one
// index loop, in a template.
// Assume: reassociation
#include "../support.h"

#include <cmath>
#include <vector>

template <typename T> class Embedding {
public:
  Embedding(size_t dimensions, size_t seed) : values_(dimensions) {
    for (size_t i = 0; i < dimensions; ++i)
      values_[i] = T(noise(seed, i) - 128) / 100;
  }
  size_t size() const { return values_.size(); }
  T operator[](size_t i) const { return values_[i]; }

private:
  std::vector<T> values_;
};

template <typename T> T cosine(const Embedding<T> &a, const Embedding<T> &b) {
  T dot = 0, norm_a = 0, norm_b = 0;
  // Hot loop
  for (size_t i = 0; i < a.size(); ++i) {
    dot += a[i] * b[i];
    norm_a += a[i] * a[i];
    norm_b += b[i] * b[i];
  }
  return dot / std::sqrt(norm_a * norm_b);
}

int main(int argc, char **argv) {
  const size_t dimensions = 1500 + argc;
  std::vector<Embedding<float>> documents;
  documents.reserve(100);
  for (size_t id = 0; id < 100; ++id)
    documents.emplace_back(dimensions, id);
  size_t winners = 0;
  for (long round = rounds_to_run(argc, argv, 2500); round > 0; --round) {
    const Embedding<float> query(dimensions, 1000 + round % 20);
    size_t nearest = 0;
    float best = -1;
    for (size_t id = 0; id < documents.size(); ++id)
      if (const float score = cosine(query, documents[id]); score > best) {
        best = score;
        nearest = id;
      }
    winners += nearest;
  }
  printf("%zu\n", winners);
}

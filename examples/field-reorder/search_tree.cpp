// Searches a binary tree, recursively, whose nodes hold their values in place.
#include "../support.h"

#include <array>
#include <memory>
#include <string>

#ifdef SMALL
constexpr unsigned Keys = 1 << 9;
#else
constexpr unsigned Keys = 1 << 18;
#endif

struct Article {
  std::string title;
  std::array<int, 40> stock{};
};

template <typename Key, typename Value> class Tree {
public:
  void insert(Key key, Value value) {
    std::unique_ptr<Node> *place = &root;
    while (*place)
      place = key < (*place)->key ? &(*place)->left : &(*place)->right;
    *place = std::make_unique<Node>(key, std::move(value));
  }

  const Value &at(Key key) const { return find(root.get(), key)->value; }

private:
  struct Node {
    Node(Key k, Value v) : key(k), value(std::move(v)) {}
    Key key;
    Value value;
    std::unique_ptr<Node> left, right;
    char label[64] = {};
  };

  // Hot loop
  static const Node *find(const Node *node, Key key) {
    if (key == node->key)
      return node;
    return find(key < node->key ? node->left.get() : node->right.get(), key);
  }

  std::unique_ptr<Node> root;
};

static unsigned keyOf(unsigned index) {
  const unsigned mixed = index % Keys * 2654435761U;
  return (mixed ^ mixed >> 15) * 2246822519U;
}

int main(int argc, char **argv) {
  Tree<unsigned, Article> tree;
  for (unsigned i = 0; i < Keys; i++)
    tree.insert(keyOf(i), {"article", {noise(i, 0)}});
  uint64_t sum = 0;
  for (long i = 0; i < rounds_to_run(argc, argv, 300'000); i++)
    sum += tree.at(keyOf(i * 7919 + sum % 2)).stock[0];
  print_checksum(sum);
}

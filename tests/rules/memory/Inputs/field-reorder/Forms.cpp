// clang-format off
// Each record gets an edit, and the program then prints the same.
// NOLINTBEGIN(bugprone-*,clang-diagnostic-*): the dubious forms are the point.
#include "Walk.h"
#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

template <typename T> void show(const T &one) { std::printf("%d %g %d\n", one.a, one.b, one.c); }

struct Plain { char a; double b; char c = 7; };
WALK(Plain) // CHECK: {{^}}[[@LINE]]: proven
static Plain returned(char n) { return {n, n * 0.5, char(n + 1)}; }
static void plain() {
  std::vector<Plain> all{{1, 2, 3}, {4, 5}, {6}, {}, {0}, {.a = 8, .b = 9}};
  all.push_back(returned(10));
  all.emplace_back('a', 11.5, 'c');
  all.push_back(Plain('d', 12.5, 'e'));
  all.push_back(*std::make_unique<Plain>('f', 13.5, 'g'));
  const std::array<Plain, 2> flat{1, 2, 3, 4, 5, 6};
  const auto [x, y, z] = flat[1];
  std::printf("%d %g %d\n", x, y, z);
  std::ranges::for_each(all, show<Plain>);
}

class Account {
public:
  Account(long id, std::string owner)
      : id(id), length(owner.size()), owner(std::move(owner)), history(3, 1.0), balance(this->id * 2.0) {}
  long id;
  double worth() const { return balance; }
  void print() const { std::printf("%ld %zu %s %zu %g\n", id, length, owner.c_str(), history.size(), balance); }

private:
  using Amounts = std::vector<double>;
  size_t length;
  std::string owner;
  Amounts history;
  char address[100] = {};
  double balance;
  char note[80] = {};
};
double worth(const std::vector<Account> &all) {
  return std::accumulate(all.begin(), all.end(), 0.0, // CHECK: {{^}}[[@LINE]]: proven: reorder the fields of 'Account'
                         [](double sum, const auto &each) { return sum + each.id * each.worth(); });
}
static void account() {
  const std::vector<Account> all{{1, "a name that is too long to be stored in place"}};
  all[0].print();
  std::printf("%g\n", worth(all));
}

template <typename Key, typename Value> struct Table {
  struct Node {
    Node(Key k, Value v, std::unique_ptr<Node> n) : key(k), value(std::move(v)), next(std::move(n)) {}
    Key key;
    Value value;
    std::unique_ptr<Node> next;
  };
  const Value *find(Key key) const {
    for (const Node *at = head.get(); at; at = at->next.get()) // CHECK: {{^}}[[@LINE]]: proven: reorder the fields of 'Node'
      if (at->key == key)
        return &at->value; // rare
    return nullptr;
  }
  void add(Key key, Value value) { head = std::make_unique<Node>(key, std::move(value), std::move(head)); }
  std::unique_ptr<Node> head;
};
template <typename T> struct Cell { char a; T b; char c; Cell twice() const { return {a, b + b, c}; } };
double sum(const std::vector<Cell<double>> &all) {
  double total = 0;
  for (const auto &each : all) // CHECK: {{^}}[[@LINE]]: proven: reorder the fields of 'Cell'
    total += each.b;
  return total;
}
static void templates() {
  Table<int, std::array<long, 20>> large;
  Table<long, std::string> small;
  large.add(1, {2, 3}), small.add(4, "five");
  std::printf("%ld %s\n", large.find(1)->at(1), small.find(4)->c_str());
  show(Cell<double>{1, 2, 3}.twice()), show(Cell<float>{4, 5, 6}.twice());
}

struct Shape { virtual ~Shape() = default; virtual double area() const { return 0; } };
struct Disc final : Shape {
  Disc(char kind, double radius) : Shape(), a(kind), b(radius), c(3) {}
  double area() const override { return b * b; }
  char a; double b; char c;
};
WALK(Disc) // CHECK: {{^}}[[@LINE]]: proven
static void disc() {
  const std::unique_ptr<Shape> one = std::make_unique<Disc>(1, 2);
  show(static_cast<const Disc &>(*one));
}

int main() { plain(), account(), templates(), disc(); }
// NOLINTEND(bugprone-*,clang-diagnostic-*)

// Copies that the program needs, each for one reason.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

using Row = std::vector<int>;
using Rows = std::vector<Row>;
int sum;
void unknown();

void changed(const Rows &rows) {
  // CHECK: [[@LINE+1]]: advice: 'row' is changed here
  for (Row row : rows) // copies
    std::sort(row.begin(), row.end());
  // CHECK: [[@LINE+1]]: advice: 'row' is changed here
  for (Row row : rows) { // copies
    int *first = row.data();
    ++*first;
  }
  // CHECK: [[@LINE+1]]: advice: 'row' is changed here
  for (Row row : rows) // copies
    std::for_each(row.begin(), row.end(), [](int &x) { sum += ++x; });
  // CHECK: [[@LINE+1]]: advice: this may keep or compare an address
  for (Row row : rows) // copies
    sum += &row == &rows[0];
  // CHECK: [[@LINE+1]]: advice: this could tell 'row' from its original
  for (Row row : rows) // copies
    sum += row.capacity();
}

Rows global;
static void touchGlobal() { global[0][0]++; }

void originalChanges(Rows &rows, int *alias) {
  // CHECK: [[@LINE+1]]: advice: this may change the original of 'row'
  for (Row row : rows) { // copies
    ++*alias;
    sum += row[0];
  }
  // CHECK: [[@LINE+1]]: advice: this may change the original of 'row'
  for (Row row : rows) { // copies
    touchGlobal();
    sum += row[0];
  }
  // CHECK: [[@LINE+1]]: advice: code that is not known, or another thread
  for (Row row : rows) { // copies
    unknown();
    sum += row[0];
  }
}

void reallocates() {
  Rows rows(1);
  // CHECK: [[@LINE+1]]: advice: this may change the original of 'row'
  const Row row = rows[0]; // copies
  rows.emplace_back();
  sum += row.size();
}

void swapped() {
  Row a(1), b(1);
  int *first = a.data();
  a.swap(b);
  // CHECK: [[@LINE+1]]: advice: this may change the original of 'old'
  const Row old = b; // copies
  *first = 1;
  sum += old[0] + b[0];
}

void throughCallback() {
  Rows rows(2);
  const std::function<void()> later = [&] { rows[0].push_back(1); };
  // CHECK: [[@LINE+1]]: advice: code that is not known
  for (Row row : rows) { // copies
    later();
    sum += row.size();
  }
}

Rows make();
void ofTemporary() {
  // CHECK: [[@LINE+1]]: advice: the original may be a part of a temporary
  const Row row = make()[0]; // copies
  sum += row.size();
}

std::mutex guard;
void snapshot() {
  std::unique_lock<std::mutex> held(guard);
  // CHECK: [[@LINE+1]]: advice: code that is not known, or another thread
  const Rows seen = global; // copies
  held.unlock();
  sum += seen.size();
}

struct Counted {
  Counted(const Counted &other) : row(other.row) { ++sum; }
  Row row;
};
struct Cached {
  int get() const { return ++calls; }
  Row row;
  mutable int calls;
};
struct Shape {
  virtual int sides() const { return 0; }
  Row row;
};
struct Owner {
  Owner(const Owner &other) : value(new int(*other.value)) {}
  ~Owner() { delete value; }
  int *value;
};

void types(const Counted &a, const Cached &b, const Shape &c, const Owner &d) {
  // CHECK: [[@LINE+1]]: advice: 'Counted' is copied by code of its own, whose
  const Counted counted = a; // copies
  // CHECK: [[@LINE+1]]: advice: 'Cached' has a mutable field
  const Cached cached = b; // copies
  // CHECK: [[@LINE+1]]: advice: the original may be of a derived class
  const Shape shape = c; // copies
  // CHECK: [[@LINE+1]]: assumed: make 'owner' a reference
  const Owner owner = d; // copies
  std::printf("%zu %d %d %d", counted.row.size(), cached.get(), shape.sides(),
              *owner.value);
}

static void shift(Row in, Row &out) {
  for (size_t i = 1; i < in.size(); ++i)
    out[i] = in[i - 1];
}
static size_t pointedTo(Row row) { return row.size(); }
static size_t emptied(Row row) { return row.size(); }
static size_t overloaded(Row row) { return row.size(); }
template <typename T> static size_t overloaded(T &&) { return 0; }

void parameters(Row &a) {
  // CHECK: [[@LINE+1]]: advice: this may change the original of 'in'
  shift(a, a); // copies
  size_t (*const pointer)(Row) = pointedTo;
  // CHECK: [[@LINE+1]]: advice: this takes the address of 'pointedTo'
  sum += pointedTo(a) + pointer(a); // copies
  // CHECK: [[@LINE+1]]: advice: this call empties its argument
  sum += emptied(a); // copies
  sum += emptied(std::move(a));
  // CHECK: [[@LINE+1]]: advice: this overload could then be the one called
  sum += overloaded(a); // copies
}

struct Box {
  Row grows() const {
    // CHECK: [[@LINE+1]]: advice: this may change the original of the result
    return row; // copies
  }
  Row dangles() const {
    // CHECK: [[@LINE+1]]: advice: the result would outlive the object
    return row; // copies
  }
  Row locked() const {
    const std::lock_guard<std::mutex> held(guard);
    // CHECK: [[@LINE+1]]: advice: this may take a lock
    return row; // copies
  }
  Row row;
};

void getters(Box &box) {
  for (const int x : box.grows())
    box.row.push_back(x);
  for (const int x : Box().dangles())
    sum += x;
  sum += box.locked().size();
}

// None of these is a last use.
void moves(Rows &rows) {
  Row again(3), later(3), viewed(3);
  for (int i = 0; i < 2; ++i)
    rows.push_back(again); // copies
  rows.push_back(later);   // copies
  const int *first = viewed.data();
  rows.push_back(viewed); // copies
  sum += later.size() + *first;
}

std::string text, line;
static std::string restart() { return text = line = "a"; }

void strings() {
  // CHECK: [[@LINE+1]]: advice: this may change the string while it is put
  text = text + "b" + restart(); // copies
  // CHECK: [[@LINE+1]]: advice: this may change the string before it is
  sum += line.substr(0, 1) == restart(); // copies
}

void buffers() {
  // CHECK: [[@LINE+1]]: advice: this could tell a used 'row' from a new one
  for (int i = 9; i > 0; --i) {
    Row row(i); // copies
    sum += row.capacity();
  }
  // CHECK: [[@LINE+1]]: advice: {{.*}} is more than a value
  for (int i = 0; i < 9; ++i) {
    std::vector<std::shared_ptr<Box>> held(i); // copies
    sum += held.size();
  }
}

static int recurses(int n) {
  // CHECK: [[@LINE+1]]: advice
  Row row(n + 1, n); // copies
  for (int i = 0; i < n; ++i)
    row[0] += recurses(i);
  return row[0];
}

int main() { return recurses(3); }

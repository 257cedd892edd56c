// What gets an edit in C++.
#include <cstdio>
#include <utility>
#include <vector>

struct Point {
  int x, y;
};

class Tally {
public:
  void add(const std::vector<Point> &points) {
    // CHECK: [[@LINE+2]]: proven: store to the real slot or to a dummy
    for (const Point &point : points)
      if (point.x > point.y) { // mispredicts
        ++right_;
        farthest_ = point;
      }
  }

  // What is stored in any case may be stored again.
  void recount(const std::vector<Point> &points) {
    right_ = 0;
    // FIXED: right_ += below;
    // CHECK: [[@LINE+2]]: proven: compute the result without a branch
    for (const Point &point : points)
      if (point.y < 2) // mispredicts
        ++right_;
  }

  void print() const { std::printf("%d %d\n", right_, farthest_.x); }

private:
  int right_ = 0;
  Point farthest_{};
};

static std::vector<Point> onRight(const std::vector<Point> &points) {
  std::vector<Point> found;
  // CHECK: [[@LINE+2]]: proven: collect the elements in a buffer
  for (const Point &point : points) {
    if (point.x < 3) // mispredicts
      continue;
    found.push_back(point);
  }
  return found;
}

static void halves(const std::vector<int> &from, std::vector<int> &to) {
  // FIXED: &from == &to ? 1 : 256;
  // CHECK: [[@LINE+2]]: guarded: collect the elements in a buffer
  for (size_t i = 0; i < from.size(); ++i)
    if (from[i] % 2 == 0 && from[i] > 0) // mispredicts
      to.push_back(from[i] / 2);
}

static void spread(const int *queue, std::vector<int> &all) {
  // CHECK: [[@LINE+2]]: guarded: collect the elements in a buffer
  for (int head = 0, tail = 1; head < tail; ++head)
    if (queue[head] > 0) { // mispredicts
      all.push_back(queue[head] - 1);
      ++tail;
    }
}

template <class T> static size_t partition(std::vector<T> &values, T pivot) {
  size_t boundary = 0;
  // CHECK: [[@LINE+2]]: proven: store to the real slot or to a dummy
  for (size_t i = 0; i < values.size(); ++i)
    if (values[i] < pivot) // mispredicts
      std::swap(values[i], values[boundary++]);
  return boundary;
}

static void merge(const std::vector<int> &a, const std::vector<int> &b,
                  std::vector<int>::iterator out) {
  auto left = a.begin(), right = b.begin();
  // CHECK: [[@LINE+2]]: proven
  while (left != a.end() && right != b.end())
    if (*right < *left) // mispredicts
      *out++ = *right++;
    else
      *out++ = *left++;
}

static long mixed(const std::vector<int> &values) {
  long sum = 0;
  const auto widened = [](int value, unsigned other) -> long {
    // CHECK: [[@LINE+1]]: proven
    if (value < 5) // mispredicts
      return -value;
    return other;
  };
  for (const int value : values)
    sum += widened(value, 4000000000U);
  return sum;
}

struct Shape {
  virtual ~Shape() = default;
  virtual int corners() const { return 4; }
};

static int cornersOf(const Shape &shape) {
  // CHECK: [[@LINE+1]]: advice: {{.*}} group the items by target
  return shape.corners(); // mispredicts
}

int main() {
  std::vector<Point> points;
  std::vector<int> numbers, out(2000);
  std::vector<float> reals;
  for (int i = 0; i < 1000; ++i) {
    points.push_back({i * 7 % 11, i * 5 % 13});
    numbers.push_back(i * 37 % 101);
    reals.push_back(float(i * 3 % 17));
  }
  Tally tally;
  tally.add(points);
  tally.print();
  tally.recount(points);
  tally.print();
  merge(numbers, {3, 50, 200}, out.begin());
  halves(numbers, out);
  halves(numbers, numbers);
  std::vector<int> queue{9};
  queue.reserve(20);
  spread(queue.data(), queue);
  std::printf("%zu %zu\n", partition(numbers, 40), partition(reals, 4.5F));
  for (const Point &point : onRight(points))
    std::printf("%d ", point.y);
  for (const std::vector<int> *each : {&numbers, &out, &queue})
    for (const int number : *each)
      std::printf("%d ", number);
  std::printf("%ld %d\n", mixed(numbers), cornersOf(Shape()));
}

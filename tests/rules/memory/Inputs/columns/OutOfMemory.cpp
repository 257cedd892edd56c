#include <new>
#include <vector>

// Columns that may have grown unevenly when memory runs out.
struct Point {
  float X, Y, Z, W;
};
float trap(std::vector<Point> &Ps, float Sum) {
  try {
    Ps.push_back({});
  } catch (const std::bad_alloc &) {
    Sum = 0;
  }
  // CHECK: [[#@LINE+1]]: advice: {{.*}}one column may have grown
  for (const Point &P : Ps)
    Sum += P.X;
  return Sum;
}

#include <cstdio>
#include <vector>

struct Body {
  double x, v;
  int kind() { return 1; }
  int kind() const { return 2; }
};

static double step(std::vector<Body> &bodies) {
  double sum = 0;
  // CHECK: [[@LINE+1]]: proven: make one loop of these 3
  for (const Body &b : bodies)
    sum += b.x;
  for (Body &b : bodies)
    b.v -= 1;
  for (auto &each : bodies)
    each.x += each.v;
  return sum;
}
// FIXED: for (Body &b : bodies) {
// FIXED-NEXT: sum += b.x;
// FIXED-NEXT: b.v -= 1;
// FIXED-NEXT: b.x += b.v;

// A constant element has other methods, and a copy is made when its turn comes.
static double kinds(std::vector<Body> &bodies) {
  double sum = 0, moved = 0;
  // CHECK: [[@LINE+1]]: proven: make one loop of these 3
  for (Body &b : bodies)
    b.x += b.kind();
  for (const Body &b : bodies)
    sum += b.kind() * b.x;
  for (Body copy : bodies)
    moved += ++copy.x;
  return sum * moved;
}

static double mixed(std::vector<double> &in) {
  // CHECK: [[@LINE+1]]: proven: make one loop of these 2
  for (double &x : in)
    x *= 2;
  std::vector<double> out(in.size() + 1);
  for (size_t i = 0; i < in.size(); ++i)
    out[i] = in[i] + 1;
  return out[in.size() / 2];
}

static void two(std::vector<double> &a, std::vector<double> &b) {
  // CHECK: [[@LINE+1]]: guarded
  for (size_t i = 0; i < b.size(); ++i)
    b[i] += a[i];
  for (double &x : a)
    x = -x;
}

// Ahead of the first loop, the new 'scale' would hide the old one.
static double scale = 2;
static void hides(std::vector<double> &a) {
  for (double &x : a)
    x *= scale;
  const double scale = 3;
  for (double &x : a)
    x += scale;
}

int main() {
  for (size_t n = 0; n < 5; ++n) {
    std::vector<Body> bodies(n, {1, 2});
    std::vector<double> a(n + 1, 3), b(n + 1, 4), shorter(n, 5);
    printf("%a ", step(bodies));
    printf("%a ", kinds(bodies));
    printf("%a ", mixed(a));
    two(a, b);
    two(a, a);
    two(b, shorter);
    hides(b);
    printf("%a %a %a\n", step(bodies), a[n], b[n]);
  }
}

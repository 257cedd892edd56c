// Gradient descent with momentum, one formula to a loop, in a template.
#include "../support.h"

#include <vector>

#ifdef SMALL
const size_t count = 800;
#else
const size_t count = 5000000;
#endif

template <typename T> class Momentum {
public:
  explicit Momentum(size_t size) : velocity_(size) {}

  void step(std::vector<T> &weights, std::vector<T> &gradient) {
    const size_t n = weights.size();
    // Hot loop
    for (size_t i = 0; i < n; ++i)
      gradient[i] += decay_ * weights[i];
    for (size_t i = 0; i < n; ++i)
      velocity_[i] = T(0.9) * velocity_[i] + gradient[i];
    const T rate = rate_ / (1 + steps_++ % 4);
    for (size_t k = 0; k < n; ++k)
      weights[k] -= rate * velocity_[k];
    for (size_t k = 0; k < n; ++k)
      gradient[k] = weights[k] - 1;
  }

private:
  std::vector<T> velocity_;
  T decay_ = T(1e-4), rate_ = T(0.01);
  int steps_ = 0;
};

int main(int argc, char **argv) {
  std::vector<double> weights(count), gradient(count);
  for (size_t i = 0; i < count; ++i)
    weights[i] = noise(i, 0) / 255.0;
  Momentum<double> optimizer(count);
  for (long round = rounds_to_run(argc, argv, 150000000 / count); round > 0;
       --round)
    optimizer.step(weights, gradient);
  printf("%a %a\n", weights[1], weights[count - 1]);
}

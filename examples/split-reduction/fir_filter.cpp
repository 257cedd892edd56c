// A finite impulse response filter, written with std::inner_product.
// Assume: reassociation
#include "../support.h"

#include <numeric>
#include <vector>

class FirFilter {
public:
  explicit FirFilter(size_t length) : taps_(length) {
    for (size_t i = 0; i < length; ++i)
      taps_[i] = noise(i, 1) / (255.0 * length);
  }

  double at(std::vector<double>::const_iterator window) const {
    // Hot loop
    return std::inner_product(taps_.begin(), taps_.end(), window, 0.0);
  }

  void apply(const std::vector<double> &in, std::vector<double> &out) const {
    out.resize(in.size() - taps_.size());
    for (size_t i = 0; i < out.size(); ++i)
      out[i] = at(in.begin() + i);
  }

private:
  std::vector<double> taps_;
};

int main(int argc, char **argv) {
  const FirFilter filter(1000 + argc);
  std::vector<double> signal(20000), filtered;
  for (size_t i = 0; i < signal.size(); ++i)
    signal[i] = noise(i, 0) / 3.0;
  double probe = 0;
  for (long round = rounds_to_run(argc, argv, 22); round > 0; --round) {
    signal[round] += 1;
    filter.apply(signal, filtered);
    probe += filtered[round];
  }
  printf("%.8g\n", probe);
}

// Summarises sensor readings into the members of a class, with a range-based
// loop: two sums and a maximum.
// Assume: reassociation
#include "../support.h"

#include <algorithm>
#include <vector>

class Summary {
public:
  void add(const std::vector<double> &readings) {
    // Hot loop
    for (const double reading : readings) {
      total_ += reading;
      squares_ += reading * reading;
      highest_ = std::max(highest_, reading);
    }
    count_ += readings.size();
  }
  double mean() const { return total_ / count_; }
  double variance() const { return squares_ / count_ - mean() * mean(); }
  double highest() const { return highest_; }

private:
  double total_ = 0, squares_ = 0, highest_ = 0;
  size_t count_ = 0;
};

int main(int argc, char **argv) {
  std::vector<double> readings(3002 + argc);
  for (size_t i = 0; i < readings.size(); ++i)
    readings[i] = noise(i, 0) / 7.0;
  Summary summary;
  for (long round = rounds_to_run(argc, argv, 130000); round > 0; --round) {
    readings[round % 7] = 60 + round % 50;
    summary.add(readings);
  }
  printf("%.7g %.7g %g\n", summary.mean(), summary.variance(),
         summary.highest());
}

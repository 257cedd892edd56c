// An echo through a ring buffer, whose position wraps with `%`.
#include "../support.h"

#include <vector>

template <typename Sample> class DelayLine {
public:
  explicit DelayLine(size_t length) : samples_(length) {}

  Sample exchange(Sample next) {
    const Sample oldest = samples_[position_];
    samples_[position_] = next;
    position_ = (position_ + 1) % samples_.size();
    return oldest;
  }

private:
  std::vector<Sample> samples_;
  size_t position_ = 0;
};

static void add_echo(std::vector<int> &track, DelayLine<int> &line) {
  // Hot loop
  for (int &sample : track)
    sample = (sample + line.exchange(sample) / 2 + 7) & 0xffff;
}

int main(int argc, char **argv) {
  std::vector<int> track(6000);
  for (size_t i = 0; i < track.size(); ++i)
    track[i] = noise(i, 0);
  DelayLine<int> line(1322 + argc);
  for (long round = rounds_to_run(argc, argv, 18000); round > 0; --round)
    add_echo(track, line);
  print_checksum(checksum(0, track.data(), track.size() * sizeof(int)));
}

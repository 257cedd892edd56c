// Whatever disturbs a trial makes it slower. So trials are far shorter than a
// time slice, there are many of them, and only the fastest counts.
#pragma once

#include <algorithm>
#include <chrono>
#include <limits>

namespace tma {

/// The time of the fastest trial so far.
class Fastest {
public:
  void time(auto Trial) {
    const auto Start = std::chrono::steady_clock::now();
    Trial();
    const std::chrono::duration<double> Took =
        std::chrono::steady_clock::now() - Start;
    // A coarse clock may see no time pass.
    if (Took.count() > 0)
      Least = std::min(Least, Took.count());
  }

  double seconds() const { return Least; }

private:
  double Least = std::numeric_limits<double>::infinity();
};

/// On a loaded machine, fewer trials are made once this has passed.
class Deadline {
public:
  explicit Deadline(std::chrono::steady_clock::duration Allowed)
      : End(std::chrono::steady_clock::now() + Allowed) {}

  bool hasPassed() const { return std::chrono::steady_clock::now() > End; }

  /// At least once.
  void repeat(unsigned Times, auto Action) const {
    do
      Action();
    while (--Times > 0 && !hasPassed());
  }

private:
  std::chrono::steady_clock::time_point End;
};

} // namespace tma

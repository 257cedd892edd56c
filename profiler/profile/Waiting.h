// What held a program back before the CPU could.
#pragma once

namespace tma {

struct Waiting {
  /// Runnable, but with no CPU to run on.
  double RunQueueSeconds = 0;

  static void fields(auto &Self, auto Field) { Field(1, Self.RunQueueSeconds); }
};

} // namespace tma

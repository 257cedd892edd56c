// The events that a recording sampled.
#pragma once

#include "profiler/profile/CodeAddress.h"

#include <map>
#include <string>

namespace tma {

struct SampledEvent {
  std::string Name;
  uint64_t Samples = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Name);
    Field(2, Self.Samples);
  }
};

} // namespace tma

// Sums up the places where a program enters the kernel.
#pragma once

#include "profiler/profile/Profile.h"

#include <map>

namespace tma {

class EntryTally {
public:
  /// Says whether its stack is new, and so needs source positions.
  bool add(const KernelEntry &Entry);

  double seconds() const;
  /// One for each cause, call and line of the user's; the largest, in order.
  /// Their seconds are multiplied by Scale.
  std::vector<KernelEntry> byLine(const Profile &P, double Scale = 1) const;

private:
  std::map<
      std::tuple<KernelEntry::Cause, std::string, std::vector<CodeAddress>>,
      KernelEntry>
      Entries;
};

} // namespace tma

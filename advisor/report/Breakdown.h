// Where the time of a run went, and why. Shares are of all samples.
#pragma once

#include "profiler/profile/Diagnosis.h"

namespace tma {

/// Some code, in the user's terms.
struct Whereabouts {
  /// A symbol; empty for code that has none.
  std::string Function;
  /// Empty unless it is the user's code and has debug info.
  std::string File;
  unsigned Line = 0;
  std::string Module;
  /// Within the module, where one instruction is meant.
  uint64_t Address = 0;

  auto operator<=>(const Whereabouts &) const = default;
};

/// The time of one line: in its own code, or in one library function.
struct HotLine {
  unsigned Line = 0;
  /// The library function's symbol, or else the library's file name.
  std::string Callee;
  double Share = 0;
  TopDown Tree;
};

/// The time of one function, with that of the library code that it calls.
struct Hotspot {
  /// Its hottest line.
  Whereabouts Where;
  double Share = 0;
  /// Hottest first.
  std::vector<HotLine> Lines;
  Diagnosis Why;
};

/// The time of a loop and of what it calls, without the loops within.
struct HotLoop {
  Whereabouts Where;
  double Share = 0;
  Diagnosis Why;
  /// Of the whole program, if the loop took no time at all, and if it did the
  /// same work without a stall.
  std::optional<double> MostSpeedup;
  std::optional<double> UnstalledSpeedup;
};

/// A load that misses, a mispredicted branch or another event's source, with
/// all the copies that the compiler made of it. The address is that of the
/// worst.
struct MissSite {
  Whereabouts Where;
  unsigned Column = 0;
  Misses Figures;
};

/// A wait, a system call or a page fault.
struct KernelSite {
  KernelEntry Entry;
  Whereabouts Where;
};

/// Each list has the largest first.
struct Breakdown {
  /// With the three below, their shares add up to one.
  std::vector<Hotspot> Hotspots;
  double Elsewhere = 0;    ///< In functions too cold to list.
  double Unattributed = 0; ///< In no file, as JIT code is.
  double Lost = 0;

  Diagnosis Whole;
  std::vector<HotLoop> Loops;
  std::vector<MissSite> Loads;
  std::vector<MissSite> Branches;
  /// As in Run::Waits.
  std::vector<KernelSite> Blocked, Contended, InKernel, Faults;

  /// What all this rests on. The first event is the one that shares are of.
  std::vector<SampledEvent> Events;
  /// For each event, where it occurred most.
  std::vector<std::vector<MissSite>> EventSites;
  Counts Counted;
  Machine Host;

  bool sharesAreTime() const {
    return Events.empty() || Events.front().Role == EventRole::Time;
  }
};

} // namespace tma

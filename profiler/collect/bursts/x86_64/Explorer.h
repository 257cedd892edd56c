// Translates code before a burst gets there.
#pragma once

#include "profiler/collect/bursts/x86_64/CodeCache.h"
#include "profiler/collect/bursts/x86_64/ProgramCode.h"

#include <deque>

namespace tma::x86 {

/// Addresses that may be code, or tables that lead to code. Those that are the
/// fewest calls away from code that ran come first.
class Leads {
public:
  struct Lead {
    uint64_t Address;
    unsigned Calls = 0;
  };

  /// From this many calls on, a lead is a mere guess.
  static constexpr unsigned Far = 3;

  /// The oldest of too many is dropped.
  void add(Lead New);
  void addAll(llvm::ArrayRef<uint64_t> Addresses, unsigned Calls = 0);
  std::optional<Lead> take(bool EvenGuesses);

private:
  std::array<std::deque<uint64_t>, Far + 1> ByCalls;
};

/// What a thread's registers and the top of its stack point at: above all the
/// places that it will return to.
std::vector<uint64_t> leadsOfThread(const Registers &R,
                                    const ProgramCode &Code);

/// Translates about Budget instructions from the leads, and leaves in them what
/// it did not get to.
void explore(Leads &Queue, int Budget, const ProgramCode &Code,
             CodeCache &Cache);

/// The same for the code that a thread is about to run, breadth first and into
/// calls too. What it does not get to joins \p Later.
void exploreNext(uint64_t Address, int Budget, const ProgramCode &Code,
                 CodeCache &Cache, Leads &Later);

} // namespace tma::x86

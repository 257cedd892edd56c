// Translates code before a burst gets there.
#pragma once

#include "profiler/collect/bursts/x86_64/CodeCache.h"
#include "profiler/collect/bursts/x86_64/ProgramCode.h"

#include <deque>

namespace tma::x86 {

/// Work is counted in instructions.
class Explorer {
public:
  Explorer(const ProgramCode &Code, CodeCache &Cache)
      : Code(Code), Cache(Cache) {}

  /// An address that may be code, or a table that leads to code. Each step of
  /// Doubt about halves the chance that the program goes there.
  void addLead(uint64_t Address, unsigned Doubt = 0);
  /// The code that a copy of a stack points at, unless that is known to run:
  /// above all, the places that the thread will return to.
  std::vector<uint64_t> newCodeIn(llvm::ArrayRef<uint8_t> Stack) const;
  /// Adds those of a stopped thread, and what its registers point at.
  void addThread(const Registers &R);

  /// Follows the least doubtful leads for about this much work. Returns the
  /// work done, which is none if no lead is worth following.
  int explore(int Budget);
  /// The same for the code that a thread is about to run, breadth first.
  void exploreFrom(uint64_t Address, int Budget);

private:
  /// Takes an address, and the doubt that the way there adds.
  using Found = llvm::function_ref<void(uint64_t, unsigned)>;
  static constexpr unsigned MostDoubt = 31;

  int follow(uint64_t Lead, unsigned Doubt, Found Add);
  void addReferences(const Instruction &I, Found Add) const;
  template <typename Entry>
  void addTable(uint64_t Table, uint64_t Base, Found Add) const;

  const ProgramCode &Code;
  CodeCache &Cache;
  std::array<std::deque<uint64_t>, MostDoubt + 1> ByDoubt;
};

} // namespace tma::x86

// One function's source and assembly, with what each line costs. The terminal
// and the HTML report show the same listings.
#pragma once

#include "advisor/annotate/CostMap.h"

#include "llvm/Support/raw_ostream.h"

namespace tma {

/// A line of source, or an instruction.
struct ListedRow {
  /// Fit to be shown. Empty if the source or the binary is not to be had.
  std::string Text;
  /// As the user sees its path. An instruction of another function, which the
  /// compiler has put among ours, has neither a file nor a line.
  std::string File;
  unsigned Line = 0;
  Cost Total;
  double Own = 0;
  /// What is known of why: "~80% DRAM latency", "steps 16 KiB".
  std::vector<std::string> Notes;
  /// Something is left out above it.
  bool AfterGap = false;
};

struct ListedLine : ListedRow {
  struct Callee {
    /// Into CostMap::functions().
    uint32_t Function;
    std::string Name;
    double Share;
  };
  /// Those that take much of the time, inlined or not; largest first.
  std::vector<Callee> Callees;
};

struct ListedInstruction : ListedRow {
  uint64_t Address = 0;
  /// How many loops of the machine code it is in.
  unsigned Depth = 0;
  /// Where it jumps, if that is within the same machine code.
  std::optional<uint64_t> Target;
  /// The function that holds it, if the listed one was inlined there.
  std::string Within;
};

struct Listing {
  std::string Signature;
  /// Its file, or else its module.
  std::string Place;
  Cost Total;
  double Own = 0;
  /// Of its own time: "~80% DRAM latency". May be empty.
  std::string Cause;
  /// The rows that have time, and those around them.
  std::vector<ListedLine> Source;
  std::vector<ListedInstruction> Assembly;
  /// What is missing, each with the cause and the cure.
  std::vector<std::string> Remarks;
};

void writeListing(const Listing &L, llvm::raw_ostream &Out);

} // namespace tma

// A recorded module together with its file, which is known to be of the same
// build.
#pragma once

#include "profiler/binary/FlowGraph.h"
#include "profiler/binary/SymbolTable.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"

namespace tma {

/// Otherwise its addresses are mere offsets, and its build is unknown.
inline bool wasRead(const Module &M) {
  return M.CodeHash || !M.BuildId.empty();
}

class RecordedBinary {
public:
  struct Function {
    llvm::StringRef Name;
    FlowGraph Graph;
  };

  struct Compiler {
    bool IsGcc;
    /// The major one; 0 if it does not say.
    unsigned Release;
  };

  /// Finds the module of which this file is a copy.
  static llvm::Expected<RecordedBinary> open(const Profile &P,
                                             llvm::StringRef Path);
  static llvm::Expected<RecordedBinary> open(const Module &M);

  const Module &module() const { return *Recorded; }
  const ElfImage &image() const { return *Image; }
  /// The image, or the file into which its debug info was split off.
  const ElfImage &debugImage() const { return Debug ? *Debug : *Image; }
  llvm::StringRef path() const { return Image->path(); }
  llvm::DWARFContext &dwarf();
  /// The busiest unit that has debug info; null if none of them ran.
  llvm::DWARFUnit *mainUnit();
  /// The compiler of that unit, which must exist.
  Compiler compiler();

  /// Null where there is no symbol, or for another architecture.
  const Function *functionAt(uint64_t Address);

  /// The module's legs and their executions, divided by Scale.
  std::vector<std::pair<FlowLeg, uint64_t>> legs(double Scale) const;
  /// Whether the leg has a run, and one that the code allows. Around an
  /// interrupt, hardware reports others.
  bool runsStraight(const FlowLeg &Leg);

private:
  RecordedBinary(const Module &Recorded, std::unique_ptr<ElfImage> File);

  const Module *Recorded;
  std::unique_ptr<ElfImage> Image, Debug;
  SymbolTable Symbols;
  std::unique_ptr<llvm::DWARFContext> Dwarf;
  std::map<uint64_t, Function> Functions;
};

} // namespace tma

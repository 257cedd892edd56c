// The code that a run has met: its functions, decoded on first sight, and the
// entries that the profile keeps for their instructions and loops.
#pragma once

#include "profiler/binary/FlowGraph.h"
#include "profiler/binary/SourceTables.h"

#include <deque>

namespace tma {

class ElfImage;
class Symbolizer;

class CodeModel {
public:
  struct Function {
    FlowGraph Graph;
    llvm::ArrayRef<uint8_t> Code;
    uint32_t Module;
    uint32_t FirstLoop; ///< Into Module::Loops.
    /// Its steps are numbered from here, across all functions.
    uint32_t FirstNumber;
    /// For each step, its traced executions less those of the step before.
    std::vector<int64_t> TracedChange;
    /// For each step, how often a stretch of a trace ended there.
    std::vector<uint32_t> Jumps;
    /// For each step, its traced accesses, until there are enough to keep it.
    std::vector<uint8_t> Accesses;

    bool wasTraced() const { return llvm::any_of(Jumps, llvm::identity()); }
    /// For each step, its traced executions.
    std::vector<int64_t> traced() const;
    llvm::ArrayRef<uint8_t> bytesOf(uint32_t Step) const {
      return Code.slice(Graph.steps()[Step].Offset,
                        Graph.addressOf(Step + 1) - Graph.addressOf(Step));
    }
  };

  /// Fills in P's modules, functions, files and units.
  explicit CodeModel(Profile &P);
  ~CodeModel();

  /// Image is null if the file could not be read.
  void addModule(std::string Path, std::shared_ptr<const ElfImage> Image);

  /// Null where the binary does not say which function this is.
  Function *functionAt(CodeAddress Code);
  /// Those that have been asked for so far.
  const std::deque<Function> &functions() const { return Functions; }
  /// These give the instruction an entry, with its source position, if it has
  /// none yet.
  Instruction &instructionAt(CodeAddress Code);
  Instruction &instruction(uint32_t Number);

  MachineLoop &loop(const Function &F, uint32_t Loop) {
    return P.Modules[F.Module].Loops[F.FirstLoop + Loop];
  }

  /// Sets Instruction::Traced and Taken, and notes the debug info that was
  /// missing.
  void finish();

private:
  struct Binary {
    std::shared_ptr<const ElfImage> Image;
    std::unique_ptr<Symbolizer> Symbols;
    /// By their last byte.
    std::map<uint64_t, Function *> Functions;
  };
  Function &decode(uint32_t Module, uint64_t Start,
                   llvm::ArrayRef<uint8_t> Code);

  Profile &P;
  SourceTables Tables;
  std::vector<Binary> Binaries;
  std::deque<Function> Functions;
  uint32_t NextNumber = 0;
};

} // namespace tma

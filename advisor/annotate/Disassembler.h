// The machine code of a recorded module, as text and with its source lines.
#pragma once

#include "profiler/binary/Symbolizer.h"
#include "profiler/export/RecordedBinary.h"

namespace tma {

class Disassembler {
public:
  Disassembler(RecordedBinary Opened, llvm::StringRef Directory);
  Disassembler(const Disassembler &) = delete;

  /// The function that holds an address. Null if its bounds are unknown, or if
  /// it is not x86-64 code.
  const FlowGraph *graphAt(uint64_t Address);

  /// In Intel's syntax. A call names its target.
  std::string textOf(const FlowGraph &Graph, uint32_t Step) const;

  /// The file and line that an instruction has within a function. Nothing if
  /// it is not that function's, inlined or not.
  std::optional<std::pair<std::string, unsigned>> lineIn(llvm::StringRef Symbol,
                                                         uint64_t Address);

private:
  /// Of the function at this address, or behind this slot of the GOT or stub of
  /// the PLT. Empty if there is none.
  llvm::StringRef symbolAt(uint64_t Address) const;

  RecordedBinary Binary;
  SymbolTable Symbols;
  std::map<uint64_t, llvm::StringRef> Slots;
  /// The profile describes only what was sampled; this holds the rest.
  Profile Described;
  SourceTables Tables{Described};
  Symbolizer Lines;
  std::map<uint64_t, FlowGraph> Graphs;
};

} // namespace tma

// What a recording knows. A profile stands alone: besides the measurements it
// holds the source positions of everything measured, so it can be read after
// the binary is gone. Its size follows the amount of hot code, not the length
// of the run. Code addresses are ELF virtual addresses within a module.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tma {

constexpr unsigned CacheLineBytes = 64;

/// The value of an index that refers to nothing.
constexpr uint32_t NoIndex = UINT32_MAX;

struct SourceFile {
  /// Absolute, without dots or symbolic links where the file exists.
  std::string Path;
  /// hashSource() of the file when it was recorded; absent if unreadable.
  std::optional<uint64_t> Hash;
  /// The file was already different from what the compiler saw.
  bool ChangedSinceBuild = false;
};

uint64_t hashSource(llvm::StringRef Contents);

/// One level of an inline stack.
struct Frame {
  uint32_t Function = NoIndex; ///< Into Profile::Functions.
  uint32_t File = NoIndex;     ///< Into Profile::Files.
  uint32_t Line = 0;           ///< 0 if unknown.
  uint32_t Column = 0;         ///< 0 if unknown.
};

/// A translation unit, as the debug info describes it.
struct Unit {
  uint32_t File = NoIndex; ///< Into Profile::Files.
  std::string Directory;   ///< Where the compiler ran.
  std::string Producer;    ///< The compiler, and its flags if it kept them.
};

/// How an instruction moves through memory as its innermost loop iterates.
/// The copies that unrolling or vectorising made of one source access are
/// judged together, and each of them carries the result. A loop of a few trips
/// is judged as if it were unrolled, where the loop around it decides which
/// cache lines are reused.
struct AccessPattern {
  enum class Shape {
    Fixed,      ///< The same address each time.
    Sequential, ///< Leaves no gaps worth a mention.
    Strided,    ///< A constant step that skips bytes.
    Scattered,  ///< No constant step, and mostly to another cache line.
  };
  Shape Kind = Shape::Fixed;
  bool Reads = false;
  bool Writes = false;
  /// Bytes from one iteration of the source loop to the next. For a scattered
  /// access, the typical distance; for a sequential one made with vector
  /// instructions, their width.
  int64_t Stride = 0;
  /// How much of a cache line one pass of the loop uses.
  uint32_t BytesUsedPerLine = 0;
  /// The bytes that one pass of the loop ranges over; a lower bound where the
  /// pass outlasts a burst.
  uint64_t Span = 0;
  /// The distinct cache lines seen in all bursts, in bytes: a lower bound.
  uint64_t Footprint = 0;
};

struct Instruction {
  /// Innermost first. Without debug info, one frame that names the symbol.
  std::vector<Frame> Frames;
  uint32_t Unit = NoIndex; ///< Into Profile::Units.
  uint32_t Loop = NoIndex; ///< The innermost one, into Module::Loops.
  uint64_t Samples = 0;    ///< Timer samples with this instruction on top.
  uint64_t Traced = 0;     ///< Executions seen in bursts.
  /// One for each memory operand that was traced often enough to judge.
  std::vector<AccessPattern> Accesses;
  /// For a call in a loop: how the callee, such as an accessor that was not
  /// inlined, moves through memory as this loop iterates. Most frequent first.
  std::vector<AccessPattern> CalleeAccesses;
};

/// A natural loop of the machine code.
struct MachineLoop {
  uint64_t Header = 0;
  uint32_t Parent = NoIndex; ///< Into Module::Loops, and earlier there.
  /// As seen in bursts. A pass that outlasts a burst counts as one entry.
  uint64_t Entries = 0;
  uint64_t Iterations = 0;
  /// The branch that closes the loop, or else one that leaves it. It is in
  /// Module::Instructions if any instruction within the loop is.
  uint64_t Latch = 0;
};

/// An executable or shared library.
struct Module {
  std::string Path;
  std::string BuildId; ///< In hex.
  bool HasDebugInfo = false;
  /// Those that were sampled, accessed memory often in bursts, or made a
  /// sampled call. A caller's key lies within its call instruction.
  std::map<uint64_t, Instruction> Instructions;
  std::vector<MachineLoop> Loops;
};

struct CodeAddress {
  uint32_t Module = NoIndex; ///< Into Profile::Modules; none for JIT code.
  uint64_t Address = 0;
  auto operator<=>(const CodeAddress &) const = default;
};

/// A node of the tree of sampled call stacks. Callers precede their callees.
struct StackNode {
  CodeAddress Code;
  uint32_t Caller = NoIndex; ///< Into Profile::Stacks.
  uint64_t Samples = 0;      ///< Those whose stack ends here.
};

/// The machine that the program ran on.
struct Machine {
  std::string Cpu;
  uint64_t L1DataBytes = uint64_t{32} << 10;
  uint64_t L2Bytes = uint64_t{512} << 10;
};

struct Run {
  std::vector<std::string> Command;
  std::string Directory;
  double WallSeconds = 0;
  double UserSeconds = 0;
  double SystemSeconds = 0;
  /// As a shell gives it: 128 + N after signal N.
  int ExitStatus = 0;
  /// The timer slows down in a long run, and a sample then counts as several:
  /// everywhere else, one sample stands for a millisecond of CPU time.
  uint64_t TimerInterrupts = 0;
  uint64_t LostSamples = 0;
  uint64_t Bursts = 0;
  uint64_t FullBursts = 0;
  /// What the recording lacks, each a sentence with the cause and the cure.
  std::vector<std::string> Limitations;
};

struct Profile {
  Run Recorded;
  Machine Host;
  /// The first is the executable that was launched.
  std::vector<Module> Modules;
  /// Every timer sample is in exactly one node.
  std::vector<StackNode> Stacks;
  std::vector<std::string> Functions; ///< Mangled names.
  std::vector<SourceFile> Files;
  std::vector<Unit> Units;

  uint64_t totalSamples() const;
  /// Null if the profile holds nothing about that address.
  const Instruction *instructionAt(CodeAddress Code) const;
};

} // namespace tma

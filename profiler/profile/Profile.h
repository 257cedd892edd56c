// What a recording knows. A profile stands alone: besides the measurements it
// holds the source positions of everything measured, so it can be read after
// the binary is gone. Its size follows the amount of hot code, not the length
// of the run. Code addresses are ELF virtual addresses within a module.
//
// Each struct's fields() gives the numbers under which its members are stored.
// A number is never reused, and its meaning never changes.
#pragma once

#include "profiler/profile/CodeAddress.h"
#include "profiler/profile/Counts.h"
#include "profiler/profile/Events.h"
#include "profiler/profile/Flow.h"
#include "profiler/profile/Machine.h"
#include "profiler/profile/Sharing.h"
#include "profiler/profile/TopDown.h"
#include "profiler/profile/Waiting.h"

#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tma {

struct SourceFile {
  /// Absolute, without dots or symbolic links where the file exists.
  std::string Path;
  /// hashSource() of the file when it was recorded; absent if unreadable.
  std::optional<uint64_t> Hash;
  /// The file was already different from what the compiler saw.
  bool ChangedSinceBuild = false;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Path);
    Field(2, Self.Hash);
    Field(3, Self.ChangedSinceBuild);
  }
};

uint64_t hashSource(llvm::StringRef Contents);

/// One level of an inline stack.
struct Frame {
  uint32_t Function = NoIndex; ///< Into Profile::Functions.
  uint32_t File = NoIndex;     ///< Into Profile::Files.
  uint32_t Line = 0;           ///< 0 if unknown.
  uint32_t Column = 0;         ///< 0 if unknown.

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Function);
    Field(2, Self.File);
    Field(3, Self.Line);
    Field(4, Self.Column);
  }
};

/// A translation unit, as the debug info describes it.
struct Unit {
  uint32_t File = NoIndex; ///< Into Profile::Files.
  std::string Directory;   ///< Where the compiler ran.
  std::string Producer;    ///< The compiler, and its flags if it kept them.

  static void fields(auto &Self, auto Field) {
    Field(1, Self.File);
    Field(2, Self.Directory);
    Field(3, Self.Producer);
  }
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
  /// The distinct cache lines that it touches, in bytes: those seen in bursts,
  /// or for a regular walk an estimate from the gaps between them.
  uint64_t Footprint = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Kind);
    Field(2, Self.Reads);
    Field(3, Self.Writes);
    Field(4, Self.Stride);
    Field(5, Self.BytesUsedPerLine);
    Field(6, Self.Span);
    Field(7, Self.Footprint);
  }
};

/// What some code did in the whole run. Modelled.
struct Work {
  double Instructions = 0;
  /// Floating-point operations: one for each lane, two if it is fused.
  double Flops = 0;
  /// Moved to or from main memory.
  double MemoryBytes = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Instructions);
    Field(2, Self.Flops);
    Field(3, Self.MemoryBytes);
  }
};

/// How often a load misses the last cache, or a branch is mispredicted.
struct Misses {
  /// Of all the run's misses of this kind.
  double Share = 0;
  /// Of the instruction's executions.
  std::optional<double> Rate;
  /// What one costs, on average.
  std::optional<double> Cycles;
  /// The hardware samples behind it, if any.
  uint64_t Samples = 0;
  Basis How = Basis::Modelled;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Share);
    Field(2, Self.Rate);
    Field(3, Self.Cycles);
    Field(4, Self.Samples);
    Field(5, Self.How);
  }
};

/// Somewhere that control goes next, and how often traces saw it go there.
struct Way {
  CodeAddress To;
  uint64_t Count = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.To);
    Field(2, Self.Count);
  }
};

/// How a basic block ends. The values are stored.
enum class Exit : uint8_t {
  None,
  Direct,
  Conditional,
  IndirectJump,
  IndirectCall,
  Return
};

/// The patterns that some of the merged runs saw at one instruction.
struct Ballot {
  std::vector<AccessPattern> Accesses;
  std::vector<AccessPattern> CalleeAccesses;
  uint64_t Votes = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Accesses);
    Field(2, Self.CalleeAccesses);
    Field(3, Self.Votes);
  }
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

  /// The sampled time that it causes, as modelled. Unlike Samples, a stall is
  /// with the load or branch to blame, not with the instruction after it. This
  /// and Does include nearby instructions that have no entry of their own.
  TimeSplit Time;
  Work Does;
  std::optional<Misses> L3Misses;
  std::optional<Misses> Mispredicts;
  /// For a conditional branch, how many of the Traced executions took it.
  uint64_t Taken = 0;
  /// Set on the last instruction of each block of often-traced code, and on
  /// indirect calls.
  Exit Leaves = Exit::None;
  /// Both ways of a conditional branch, even if one was never seen: first the
  /// next instruction, then the target. Of an indirect one, the most frequent.
  std::vector<Way> Ways;
  /// For a branch on equality, whether it jumps if the operands are equal.
  std::optional<bool> JumpsIfEqual;
  /// In a merged profile, all that Accesses and CalleeAccesses were chosen
  /// from, so that it can be merged again.
  std::vector<Ballot> Ballots;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Frames);
    Field(2, Self.Unit);
    Field(3, Self.Loop);
    Field(4, Self.Samples);
    Field(5, Self.Traced);
    Field(6, Self.Accesses);
    Field(7, Self.CalleeAccesses);
    Field(8, Self.Time);
    Field(9, Self.Does);
    Field(10, Self.L3Misses);
    Field(11, Self.Mispredicts);
    Field(12, Self.Taken);
    Field(13, Self.Leaves);
    Field(14, Self.Ways);
    Field(15, Self.JumpsIfEqual);
    Field(16, Self.Ballots);
  }
};

/// What the code of a loop consists of, without its inner loops. It is read
/// from the binary, so it needs no traces.
struct InstructionMix {
  uint32_t Instructions = 0; ///< 0 if it was not recorded.
  /// Those that compute, load or store several lanes at once.
  uint32_t Packed = 0;
  uint32_t VectorBits = 0;  ///< Of the widest of them.
  uint32_t ScalarFloat = 0; ///< Arithmetic on one floating-point number.
  uint32_t Loads = 0;
  uint32_t Stores = 0;
  uint32_t Calls = 0;
  uint32_t Branches = 0; ///< Conditional ones, with the latch.
  uint32_t IntegerDivisions = 0;
  uint32_t FloatDivisions = 0;
  uint32_t SquareRoots = 0;
  /// The most floating-point operations in a row by which a register depends on
  /// its value in the iteration before.
  uint32_t FloatChain = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Instructions);
    Field(2, Self.Packed);
    Field(3, Self.VectorBits);
    Field(4, Self.ScalarFloat);
    Field(5, Self.Loads);
    Field(6, Self.Stores);
    Field(7, Self.Calls);
    Field(8, Self.Branches);
    Field(9, Self.IntegerDivisions);
    Field(10, Self.FloatDivisions);
    Field(11, Self.SquareRoots);
    Field(12, Self.FloatChain);
  }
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
  InstructionMix Mix;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Header);
    Field(2, Self.Parent);
    Field(3, Self.Entries);
    Field(4, Self.Iterations);
    Field(5, Self.Latch);
    Field(6, Self.Mix);
  }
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
  ControlFlow Flow;
  /// Of its code, to tell builds apart where there is no build id; else 0.
  uint64_t CodeHash = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Path);
    Field(2, Self.BuildId);
    Field(3, Self.HasDebugInfo);
    Field(4, Self.Instructions);
    Field(5, Self.Loops);
    Field(6, Self.Flow);
    Field(7, Self.CodeHash);
  }
};

/// A node of the tree of sampled call stacks. Callers precede their callees.
struct StackNode {
  CodeAddress Code;
  uint32_t Caller = NoIndex; ///< Into Profile::Stacks.
  uint64_t Samples = 0;      ///< Those whose stack ends here.

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Code);
    Field(2, Self.Caller);
    Field(3, Self.Samples);
  }
};

/// The seconds of one run among those that were merged.
struct RunTimes {
  double Wall = 0;
  double Cpu = 0;
  double RunQueue = 0;
  double Blocked = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Wall);
    Field(2, Self.Cpu);
    Field(3, Self.RunQueue);
    Field(4, Self.Blocked);
  }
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
  Waiting Waits;
  /// The process that was joined while it ran; 0 if the program was launched.
  /// ExitStatus is then unknown, and 0.
  uint32_t AttachedTo = 0;
  /// Further bursts, of which only the branches were kept.
  uint64_t BranchBursts = 0;
  /// How many runs were merged into this one, each as often as its weight.
  /// Times and counts are their sums.
  uint64_t Runs = 1;
  /// In a merged profile, those of its first 100 runs, whatever their weights.
  std::vector<RunTimes> Each;
  /// How many CPUs it was allowed, which a quota may make a fraction; 0 if
  /// that is not known.
  double Cpus = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Command);
    Field(2, Self.Directory);
    Field(3, Self.WallSeconds);
    Field(4, Self.UserSeconds);
    Field(5, Self.SystemSeconds);
    Field(6, Self.ExitStatus);
    Field(7, Self.TimerInterrupts);
    Field(8, Self.LostSamples);
    Field(9, Self.Bursts);
    Field(10, Self.FullBursts);
    Field(11, Self.Limitations);
    Field(12, Self.Waits);
    Field(13, Self.AttachedTo);
    Field(14, Self.BranchBursts);
    Field(15, Self.Runs);
    Field(16, Self.Each);
    Field(17, Self.Cpus);
  }
};

/// The code that traces saw run. The sizes are lower bounds.
struct CodeUse {
  uint64_t Instructions = 0;
  uint64_t TakenBranches = 0;
  /// Of the cache lines that hold 99% of the executions: all their bytes, those
  /// that ran, and the pages that they lie in.
  uint64_t LineBytes = 0;
  uint64_t UsedBytes = 0;
  uint64_t Pages = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Instructions);
    Field(2, Self.TakenBranches);
    Field(3, Self.LineBytes);
    Field(4, Self.UsedBytes);
    Field(5, Self.Pages);
  }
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
  /// What was sampled. The first is the event behind Stacks; if there is none,
  /// that is the timer.
  std::vector<SampledEvent> Events;
  Counts Counted;
  Sharing Shared;
  CodeUse Fetched;

  uint64_t totalSamples() const;
  /// Null if the profile holds nothing about that address.
  const Instruction *instructionAt(CodeAddress Code) const;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Recorded);
    Field(2, Self.Host);
    Field(3, Self.Modules);
    Field(4, Self.Stacks);
    Field(5, Self.Functions);
    Field(6, Self.Files);
    Field(7, Self.Units);
    Field(8, Self.Events);
    Field(9, Self.Counted);
    Field(10, Self.Shared);
    Field(11, Self.Fetched);
  }
};

} // namespace tma

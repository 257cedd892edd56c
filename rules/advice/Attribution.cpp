// Debug info gives a file, a line and a column for each level of inlining, and
// nothing that names a loop. So a source loop owns the positions within its
// text, and a machine loop stands for the innermost source loop around the
// branch that closes it. Instantiations share their text, and so their
// evidence.
#include "rules/advice/Attribution.h"

#include "profiler/profile/UserCode.h"

#include "llvm/ADT/SmallPtrSet.h"

#include <cmath>

namespace tma {
namespace {

using LoopText = LoopTexts::value_type;

/// Adds what a profile measured to the loops that it belongs to.
class Attribution {
public:
  Attribution(const Profile &P, LoopTexts &Loops) : P(P), Loops(Loops) {
    findCallers();
  }

  void addSamples() {
    const auto Total = static_cast<double>(P.totalSamples());
    for (const StackNode &Top : P.Stacks) {
      if (Top.Samples == 0)
        continue;
      // A set, so that recursion counts once.
      llvm::SmallPtrSet<LoopText *, 8> Active;
      for (const StackNode *Node = &Top; Node; Node = callerOf(*Node))
        Active.insert_range(loopsAround(Node->Code));
      const double Share = static_cast<double>(Top.Samples) / Total;
      const bool IsInLibrary = Top.Code.Module != NoIndex &&
                               isSystemPath(P.Modules[Top.Code.Module].Path) &&
                               P.instructionAt(Top.Code) &&
                               !userFrame(P, *P.instructionAt(Top.Code));
      for (LoopText *Loop : Active) {
        Loop->second.Share += Share;
        Loop->second.LibraryShare += IsInLibrary ? Share : 0;
      }
    }
  }

  void addTraces(bool FollowsCalls) {
    for (const auto [Index, M] : llvm::enumerate(P.Modules))
      for (const auto &[Address, I] : M.Instructions)
        if (!I.Accesses.empty() || !I.CalleeAccesses.empty())
          addAccesses({static_cast<uint32_t>(Index), Address}, FollowsCalls);
  }

  void addCosts() {
    for (const auto [Index, M] : llvm::enumerate(P.Modules))
      for (const auto &[Address, I] : M.Instructions) {
        if (I.L3Misses || !I.Time.empty())
          addCost(I, payersOf({static_cast<uint32_t>(Index), Address}));
      }
  }

private:
  /// Instructions within loops, each with a weight.
  using Payers = std::map<CodeAddress, double>;

  /// A key for all the code of the function that holds an instruction.
  CodeAddress outermostFunction(CodeAddress Code) const {
    const Instruction *I = P.instructionAt(Code);
    return {NoIndex,
            I && !I->Frames.empty() ? I->Frames.back().Function : NoIndex};
  }

  /// For code outside loops, the nearest calls in loops that led to it. As few
  /// of a function's instructions are sampled, the function has an entry too.
  void findCallers() {
    for (const StackNode &Top : P.Stacks) {
      const StackNode *Node = Top.Samples ? &Top : nullptr;
      while (Node && loopsAround(Node->Code).empty())
        Node = callerOf(*Node);
      if (Node == &Top || Top.Samples == 0)
        continue;
      for (const CodeAddress Key : {Top.Code, outermostFunction(Top.Code)})
        Callers[Key][Node ? Node->Code : CodeAddress{}] +=
            static_cast<double>(Top.Samples);
    }
    Callers.erase({NoIndex, NoIndex});
  }

  Payers payersOf(CodeAddress Code) {
    if (!loopsAround(Code).empty())
      return {{Code, 1}};
    for (const CodeAddress Key : {Code, outermostFunction(Code)})
      if (const auto Found = Callers.find(Key); Found != Callers.end())
        return Found->second;
    return {};
  }

  void addCost(const Instruction &I, const Payers &Shared) {
    double Total = 0;
    for (const auto &[Code, Weight] : Shared)
      Total += Weight;
    for (const auto &[Code, Weight] : Shared) {
      if (loopsAround(Code).empty())
        continue;
      auto &[Span, Measured] = *loopsAround(Code).front();
      accumulate(Measured.Time, I.Time, Weight / Total);
      if (!I.L3Misses)
        continue;
      const Frame At = Span.frameOf(*P.instructionAt(Code));
      Misses Part = *I.L3Misses;
      Part.Share *= Weight / Total;
      Part.Samples = std::llround(double(Part.Samples) * Weight / Total);
      Measured.L3Misses.push_back({At.Line, At.Column, Part});
    }
  }

  const StackNode *callerOf(const StackNode &Node) const {
    return Node.Caller == NoIndex ? nullptr : &P.Stacks[Node.Caller];
  }

  /// Innermost first, through all levels of inlining.
  std::vector<LoopText *> loopsContaining(const Instruction &I) const {
    std::vector<LoopText *> Found;
    for (const Frame &At : I.Frames) {
      const auto Earlier =
          llvm::make_range(Loops.lower_bound({At.File, {}, {}}),
                           Loops.upper_bound({At.File, {At.Line + 1, 0}, {}}));
      for (LoopText &Loop : llvm::reverse(Earlier))
        if (Loop.first.contains(At))
          Found.push_back(&Loop);
    }
    return Found;
  }

  const Instruction *latchOf(CodeAddress Code) const {
    const Instruction *I = P.instructionAt(Code);
    if (!I || I->Loop == NoIndex)
      return nullptr;
    const MachineLoop &Loop = P.Modules[Code.Module].Loops[I->Loop];
    return P.instructionAt({Code.Module, Loop.Latch});
  }

  const std::vector<LoopText *> &loopsAround(CodeAddress Code) {
    const auto [Entry, IsNew] = Around.try_emplace(Code);
    const Instruction *I = IsNew ? P.instructionAt(Code) : nullptr;
    if (!I)
      return Entry->second;
    // Code that the compiler merged or made up has no line, but has a loop.
    const bool HasLine = !I->Frames.empty() && I->Frames.back().Line != 0;
    const Instruction *Latch = HasLine ? nullptr : latchOf(Code);
    return Entry->second = loopsContaining(Latch ? *Latch : *I);
  }

  void addAccesses(CodeAddress InLoop, bool FollowsCalls) {
    const Instruction &Traced = *P.instructionAt(InLoop);
    const Instruction *Latch = latchOf(InLoop);
    if (!Latch)
      return;
    std::vector<LoopText *> Owners = loopsContaining(*Latch);
    if (Owners.empty())
      Owners = loopsAround(InLoop);
    if (const Payers Calls =
            Owners.empty() && FollowsCalls ? payersOf(InLoop) : Payers();
        !Calls.empty())
      Owners =
          loopsAround(llvm::max_element(Calls, llvm::less_second())->first);
    if (Owners.empty())
      return;
    auto &[Span, Measured] = *Owners.front();
    const Frame Position = Span.frameOf(Traced);
    for (const AccessPattern &Pattern : llvm::concat<const AccessPattern>(
             Traced.Accesses, Traced.CalleeAccesses)) {
      Measured.Accesses.push_back(
          {Position.Line, Position.Column, Pattern, Traced.Traced});
      // Unlike the machine loop's count, this does not shrink with unrolling.
      if (Pattern.Stride != 0)
        Measured.Trips = std::max(Measured.Trips.value_or(0),
                                  static_cast<double>(Pattern.Span) /
                                      std::abs(double(Pattern.Stride)));
    }
  }

  const Profile &P;
  LoopTexts &Loops;
  std::map<CodeAddress, std::vector<LoopText *>> Around;
  std::map<CodeAddress, Payers> Callers;
};

} // namespace

void attribute(const Profile &P, LoopTexts &Loops, bool FollowsCalls) {
  if (Loops.empty())
    return;
  Attribution Measurements(P, Loops);
  Measurements.addSamples();
  Measurements.addTraces(FollowsCalls);
  Measurements.addCosts();
}

} // namespace tma

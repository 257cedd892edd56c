#include "rules/advice/Alignment.h"

#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace tma {
namespace {

constexpr uint64_t LongestInstruction = 15;
constexpr unsigned MaxBlocksToFollow = 6;
/// Instructions get moved across branches, but branches keep their order.
constexpr int WeightOfBranch = 4;

bool endsBlock(const Instruction &I) {
  return I.Leaves != Exit::None && I.Leaves != Exit::IndirectCall;
}

bool isSamePlace(llvm::ArrayRef<Frame> A, llvm::ArrayRef<Frame> B) {
  return std::ranges::equal(A, B, [](Frame X, Frame Y) {
    return X.Line == Y.Line && X.Column == Y.Column;
  });
}

/// Whether the test holds if the operands of its machine comparison are equal.
std::optional<bool> holdsIfEqual(const Stmt *Test) {
  if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(Test))
    return Rewritten->getOperator() == BO_EQ;
  if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(Test);
      Call && Call->isComparisonOp())
    return Call->getOperator() == OO_EqualEqual;
  const auto *Binary = dyn_cast<BinaryOperator>(Test);
  if (Binary && (Binary->isRelationalOp() || Binary->isLogicalOp()))
    return std::nullopt;
  const auto *Call = dyn_cast<CallExpr>(Test);
  if (Call && Call->getDirectCallee() && Call->getDirectCallee()->hasBody())
    return std::nullopt;
  return Binary && Binary->getOpcode() == BO_EQ;
}

} // namespace

Alignment::Alignment(const SourceFlow &Flow, const Profile &P)
    : Flow(Flow), P(P) {
  for (const auto [Index, M] : llvm::enumerate(P.Modules))
    for (const auto &[Address, I] : M.Instructions) {
      const CodeAddress At{static_cast<uint32_t>(Index), Address};
      for (const Frame &F : I.Frames)
        if (const std::optional<const Node *> Found = Flow.nodeAt(F)) {
          Placed[At] = *Found;
          break;
        }
      if (!I.Mispredicts &&
          llvm::is_contained({Exit::None, Exit::Direct, Exit::Return},
                             I.Leaves))
        continue;
      if (const Node *Owner = ownerOf(At); Owner && Owner != Flow.exit()) {
        All.push_back({At, &I, Owner});
        if (Owner->Decision && !I.Ways.empty() && endsBlock(I))
          Branching.insert(Owner);
      }
    }
  for (const bool Guesses : {false, true})
    for (Branch &B : All)
      if (B.Owner->isCondition() && B.Code->Leaves == Exit::Conditional &&
          B.Code->Ways.size() == 2)
        interpret(B, Guesses);
}

/// Code of another function stands for the exit, as that of a caller does.
const Alignment::Node *Alignment::nodeOf(CodeAddress At) const {
  if (const auto Found = Placed.find(At); Found != Placed.end())
    return Found->second;
  const std::vector<Frame> &Frames = P.instructionAt(At)->Frames;
  return Frames.empty() || Frames.front().Line == 0 ? nullptr : Flow.exit();
}

/// A branch often has the position of the whole condition, of an operator in
/// it, or none. The code before it in its block has that of the operand.
const Alignment::Node *Alignment::ownerOf(CodeAddress At) const {
  const auto &Code = P.Modules[At.Module].Instructions;
  auto Each = Code.find(At.Address);
  const Node *Owner = nodeOf(At);
  if (Each->second.Leaves != Exit::Conditional)
    return Owner;
  for (bool IsComparison = true; Each != Code.begin(); IsComparison = false) {
    const uint64_t After = Each->first;
    const auto &[Address, I] = *--Each;
    if (After - Address > LongestInstruction || endsBlock(I))
      break;
    const Node *Test = nodeOf({At.Module, Address});
    if (!Test || !Test->Decision || !Test->Span ||
        (Owner ? Owner->Decision != Test->Decision : !IsComparison))
      continue;
    // The loads of a later operand may have been moved up.
    if (IsComparison ||
        (Test->Span < Owner->Span && Test->Span->frameOf(I).Line != 0))
      Owner = Test;
  }
  return Owner;
}

Alignment::Lead Alignment::follow(CodeAddress At) const {
  Lead Met;
  for (unsigned Blocks = 0; Blocks < MaxBlocksToFollow;) {
    const Instruction *I = P.instructionAt(At);
    if (!I)
      break;
    Met.Passed.push_back(nodeOf(At));
    Met.Accesses |= !I->Accesses.empty();
    if (I->Leaves == Exit::Direct && !I->Ways.empty()) {
      At = I->Ways.front().To;
      ++Blocks;
      continue;
    }
    if (endsBlock(*I)) {
      Met.End = I;
      Met.Last = I->Leaves == Exit::Return ? Flow.exit() : ownerOf(At);
      break;
    }
    const auto &Code = P.Modules[At.Module].Instructions;
    const auto Next = Code.upper_bound(At.Address);
    if (Next == Code.end() || Next->first - At.Address > LongestInstruction)
      break;
    At.Address = Next->first;
  }
  return Met;
}

/// All that may come up to the next test that has a branch of its own.
Alignment::Nodes Alignment::comingAfter(const Node *First) const {
  Nodes Reached;
  for (llvm::SmallVector<const Node *> Work = {First}; !Work.empty();)
    if (const Node *N = Work.pop_back_val();
        Reached.insert(N).second && !hasBranches(N))
      llvm::append_range(Work, N->Next);
  return Reached;
}

/// Whether the two are in different inlined copies of the function.
bool Alignment::isInAnotherCall(const Instruction &A,
                                const Instruction &B) const {
  const auto FromOwn = [&](llvm::ArrayRef<Frame> Frames) {
    return Frames.drop_until(
        [&](Frame F) { return Flow.nodeAt(F).has_value(); });
  };
  const auto First = FromOwn(A.Frames), Second = FromOwn(B.Frames);
  return !First.empty() && !Second.empty() &&
         !isSamePlace(First.drop_front(), Second.drop_front());
}

/// A test may take several branches: an inlined function, a range, a NaN. But
/// the next turn of its loop, unrolled or not, is another evaluation.
bool Alignment::staysWithin(const Branch &From, const Lead &Next) const {
  if (Next.Last != From.Owner)
    return false;
  const Frame &Innermost = From.Code->Frames.front();
  const bool IsInlined = !Flow.nodeAt(Innermost);
  if (Next.End == From.Code && !IsInlined)
    return false;
  if (Next.End != From.Code && Next.Accesses && !IsInlined &&
      isSamePlace(Next.End->Frames, From.Code->Frames))
    return false;
  const Nodes Arm = comingAfter(From.Owner->Next.front());
  return !Arm.contains(From.Owner) ||
         llvm::all_of(Next.Passed, [&](const Node *N) {
           return N == From.Owner || !Arm.contains(N);
         });
}

void Alignment::interpret(Branch &B, bool Guesses) {
  const Node *Test = B.Owner;
  const Nodes IfTrue = comingAfter(Test->Next[0]);
  const Nodes IfFalse = comingAfter(Test->Next[1]);
  const auto VoteOf = [&](const Node *N) {
    return int(IfTrue.contains(N)) - int(IfFalse.contains(N));
  };

  // Positive for a way that looks like the one on which the test holds.
  std::array<std::optional<int>, 2> Looks;
  for (const auto [Each, Score] : llvm::zip(B.Code->Ways, Looks)) {
    Lead Met = follow(Each.To);
    if (Met.End && isInAnotherCall(*B.Code, *Met.End))
      Met.Last = Flow.exit();
    if (staysWithin(B, Met))
      continue;
    int Votes = 0;
    for (const Node *N : Met.Passed)
      Votes += N == Test || N == Flow.exit() ? 0 : VoteOf(N);
    Score = WeightOfBranch * VoteOf(Met.Last) +
            std::clamp(Votes, 1 - WeightOfBranch, WeightOfBranch - 1);
    if (Score == 0 && Guesses)
      Score = int(Arrivals.contains({Each.To, Test->Next[0]})) -
              int(Arrivals.contains({Each.To, Test->Next[1]}));
  }
  if (!Looks[0] && !Looks[1])
    return;

  // Positive if the test holds where the branch is taken.
  int Sign = Looks[1].value_or(0) - Looks[0].value_or(0);
  if (Sign == 0 && Guesses && !(Looks[0] && Looks[1])) {
    // The other exits of this test have shown one outcome, and this has not.
    const int Missing =
        int(Shown.contains({Test, false})) - int(Shown.contains({Test, true}));
    Sign = Looks[1] ? Missing : -Missing;
  }
  if (const auto Equal = holdsIfEqual(Test->Text);
      Sign == 0 && Guesses && Equal && B.Code->JumpsIfEqual)
    Sign = *Equal == *B.Code->JumpsIfEqual ? 1 : -1;
  B.IsUnclear = Sign == 0;
  if (B.IsUnclear)
    return;
  for (const unsigned Taken : {0, 1})
    if (Looks[Taken]) {
      B.Means[Taken] = (Sign > 0) == (Taken == 1);
      if (!Guesses && Looks[Taken] != 0)
        Shown.emplace(Test, *B.Means[Taken]);
      Arrivals.emplace(B.Code->Ways[Taken].To,
                       Test->Next[*B.Means[Taken] ? 0 : 1]);
    }
}

std::optional<Outcomes> Alignment::outcomesOf(const Node *Test,
                                              bool OnlyJumps) const {
  Outcomes Sum;
  // Some of a test's copies may speak for the rest.
  int64_t Clarity = 0;
  for (const Branch &B : All) {
    if (B.Owner != Test)
      continue;
    if (B.Code->Leaves == Exit::IndirectJump)
      return std::nullopt;
    if (B.Code->Ways.size() != B.Means.size())
      continue;
    Clarity += static_cast<int64_t>(B.Code->Traced) * (B.IsUnclear ? -2 : 1);
    for (const auto &[Holds, Each] :
         llvm::drop_begin(llvm::zip(B.Means, B.Code->Ways), OnlyJumps))
      if (Holds)
        (*Holds ? Sum.Held : Sum.Failed) += static_cast<double>(Each.Count);
  }
  return Clarity < 0 ? std::nullopt : std::optional(Sum);
}

std::optional<double>
Alignment::entriesTo(llvm::function_ref<bool(const Node *)> IsWithin,
                     bool Repeats) const {
  // Blocks go by their last instructions.
  const auto EndOf = [&](CodeAddress At) -> const Instruction * {
    if (!P.instructionAt(At))
      return nullptr;
    const auto &Code = P.Modules[At.Module].Instructions;
    for (const auto &[Address, I] :
         llvm::make_range(Code.find(At.Address), Code.end())) {
      if (Address - std::exchange(At.Address, Address) > LongestInstruction)
        break;
      if (endsBlock(I))
        return &I;
    }
    return nullptr;
  };
  const auto IsHeader = [&](CodeAddress At) {
    const uint32_t Loop = P.instructionAt(At)->Loop;
    return Loop != NoIndex &&
           P.Modules[At.Module].Loops[Loop].Header == At.Address;
  };
  llvm::SmallPtrSet<const Instruction *, 16> Blocks;
  for (const auto &[At, N] : Placed)
    if (const Instruction *End = N && IsWithin(N) ? EndOf(At) : nullptr)
      Blocks.insert(End);
  if (Blocks.empty())
    return std::nullopt;
  double Entries = 0;
  for (const Instruction *End : Blocks) {
    Entries += static_cast<double>(End->Traced);
    for (const Way &Next : End->Ways)
      if (Blocks.contains(EndOf(Next.To)) && (Repeats || !IsHeader(Next.To)))
        Entries -= static_cast<double>(Next.Count);
  }
  return std::max(Entries, 0.0);
}

} // namespace tma

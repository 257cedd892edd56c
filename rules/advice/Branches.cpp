#include "rules/advice/Branches.h"

#include "rules/advice/Alignment.h"
#include "rules/advice/Attribution.h"
#include "rules/advice/MissEvidence.h"
#include "rules/advice/UserCodeVisitor.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "llvm/Demangle/Demangle.h"

using namespace clang;

namespace tma {
namespace {

using Node = SourceFlow::Node;
using Branch = Alignment::Branch;

/// Below this, a select costs more than the mispredictions that it saves.
constexpr double UnpredictableRate = 0.05;
constexpr double NotableTime = 0.02;
/// A branch with less of the text's misses does not speak for it.
constexpr double NotableMisses = 0.1;

double allSamplesOf(const Profile &P) {
  return static_cast<double>(std::max<uint64_t>(P.totalSamples(), 1));
}

/// A sample lands after the instruction to blame, and so often in other text.
double shareIn(const Evidence &Measured, const Profile &P) {
  return std::max(Measured.Share, totalOf(Measured.Time) / allSamplesOf(P));
}

bool isIndirect(const Instruction &I) {
  return I.Leaves == Exit::IndirectJump || I.Leaves == Exit::IndirectCall;
}

bool isWithin(const Node *N, const TextSpan &Text) {
  return N->Span && Text.Begin <= N->Span->Begin && N->Span->End <= Text.End;
}

class DecisionFinder : public UserCodeVisitor {
public:
  DecisionFinder(const UnitContext &Unit,
                 llvm::function_ref<bool(const Stmt &)> IsWanted)
      : UserCodeVisitor(Unit.AST), P(Unit.Recorded), IsWanted(IsWanted),
        Spans(SM, P) {}

  bool VisitFunctionDecl(const FunctionDecl *D) override {
    if (D->doesThisDeclarationHaveABody() && D->getBody() && !D->isImplicit() &&
        !D->isDependentContext() && Seen.insert(D).second)
      if (const auto Body = Spans.of(D->getBody()->getSourceRange()))
        search(D->getBody(), *D, *Body);
    return true;
  }

  std::vector<std::unique_ptr<Site>> take() {
    attribute(P, Texts, /*FollowsCalls=*/false);
    std::vector<std::unique_ptr<Site>> Sites;
    for (auto &[Each, Around] : Found) {
      Each.Measured.Share = shareIn(Texts[Around], P);
      Each.Measured.Time = Texts[Around].Time;
      if (Each.Measured.Share > 0)
        Sites.push_back(std::make_unique<Site>(std::move(Each)));
    }
    return Sites;
  }

private:
  void search(const Stmt *S, const FunctionDecl &Function, TextSpan Around) {
    if (!S || isa<LambdaExpr>(S))
      return;
    if (const auto *Parallel = dyn_cast<OMPExecutableDirective>(S);
        Parallel && Parallel->hasAssociatedStmt())
      return search(Parallel->getRawStmt(), Function, Around);
    if (analysis::bodyOf(S))
      Around = Spans.of(S->getSourceRange()).value_or(Around);
    if (IsWanted(*S)) {
      Texts[Around];
      Found.push_back({{S, &Function}, Around});
    }
    for (const Stmt *Child : S->children())
      search(Child, Function, Around);
  }

  const Profile &P;
  llvm::function_ref<bool(const Stmt &)> IsWanted;
  TextSpans Spans;
  LoopTexts Texts;
  llvm::DenseSet<const FunctionDecl *> Seen;
  std::vector<std::pair<Site, TextSpan>> Found;
};

} // namespace

bool BranchCost::isUnpredictable() const {
  if (MissRate && *MissRate < UnpredictableRate)
    return false;
  return MissSamples > 0
             ? areSampledOften({.Share = MissShare, .Samples = MissSamples})
             : MissRate && TimeShare >= NotableTime;
}

std::string BranchCost::describe() const {
  const llvm::StringRef Source = MissSamples > 0 ? "" : " (modelled)";
  const std::string Often =
      MissRate ? llvm::formatv(" {0:P0} of the time{1}", *MissRate, Source)
               : std::string(" often");
  if (TimeShare && MissSamples == 0)
    return llvm::formatv("mispredicted{0}, which costs {1:P0} of the run",
                         Often, *TimeShare);
  return llvm::formatv("mispredicted{0}, with {1:P0} of all mispredictions",
                       Often, MissShare);
}

class Branches::Reader {
public:
  Reader(const UnitContext &Unit, const FunctionDecl &Function)
      : P(Unit.Recorded), Spans(Unit.AST.getSourceManager(), P),
        Flow(Function, Spans), Aligned(Flow, P), AllSamples(allSamplesOf(P)) {}

  /// A test without a branch of its own was merged with its neighbour.
  std::optional<Outcomes>
  compose(const Expr *Condition,
          llvm::function_ref<std::optional<Outcomes>(const Node *)> OfTest) {
    const Expr *Core = coreOf(Condition);
    if (const Node *Test = Flow.testOf(Core))
      return OfTest(Test);
    if (const auto *Not = dyn_cast<UnaryOperator>(Core);
        Not && Not->getOpcode() == UO_LNot) {
      const auto Inner = compose(Not->getSubExpr(), OfTest);
      return Inner ? std::optional(Outcomes{Inner->Failed, Inner->Held})
                   : Inner;
    }
    const auto *Both = dyn_cast<BinaryOperator>(Core);
    if (!Both || !Both->isLogicalOp())
      return std::nullopt;
    const auto Left = compose(Both->getLHS(), OfTest);
    const auto Right = compose(Both->getRHS(), OfTest);
    if (!Left || !Right)
      return std::nullopt;
    if (Right->runs() == 0)
      return Left;
    return Both->getOpcode() == BO_LAnd
               ? Outcomes{Right->Held, Left->Failed + Right->Failed}
               : Outcomes{Left->Held + Right->Held, Right->Failed};
  }

  std::vector<const Branch *> branchesIn(const Stmt &Text) {
    std::vector<const Branch *> Found;
    const std::optional<TextSpan> Span = Spans.of(Text.getSourceRange());
    for (const Branch &B : Aligned.branches())
      if (Span &&
          (isWithin(B.Owner, *Span) || Span->frameOf(*B.Code).Line != 0))
        Found.push_back(&B);
    return Found;
  }

  std::vector<const Branch *> branchesOf(const Stmt &Decision) {
    if (!isa<IfStmt, SwitchStmt, ConditionalOperator>(Decision) &&
        !analysis::bodyOf(&Decision))
      return branchesIn(Decision);
    std::vector<const Branch *> Found;
    for (const Branch &B : Aligned.branches())
      if (B.Owner->Decision == &Decision)
        Found.push_back(&B);
    return Found;
  }

  BranchCost costOf(llvm::ArrayRef<const Branch *> Found) const {
    BranchCost Cost;
    for (const Branch *B : Found) {
      const Instruction &I = *B->Code;
      ++(isIndirect(I) ? Cost.Indirect : Cost.Conditional);
      Cost.Runs += static_cast<double>(I.Traced);
      if (!I.Time.empty())
        Cost.TimeShare = Cost.TimeShare.value_or(0) +
                         timeIn(I.Time, Bucket::BadSpeculation) / AllSamples;
      Cost.MissShare += I.Mispredicts ? I.Mispredicts->Share : 0;
      Cost.MissSamples += I.Mispredicts ? I.Mispredicts->Samples : 0;
    }
    if (Cost.Runs > 0 && Cost.MissShare == 0)
      Cost.MissRate = 0;
    for (const Branch *B : Found)
      if (const std::optional<Misses> &Seen = B->Code->Mispredicts;
          Seen && Seen->Share >= NotableMisses * Cost.MissShare)
        Cost.MissRate = std::max(Cost.MissRate, Seen->Rate);
    return Cost;
  }

  BranchTarget targetAt(CodeAddress Code, bool IsCall) const {
    const Instruction *I = P.instructionAt(Code);
    if (!I || I->Frames.empty())
      return {};
    const Frame *At = &I->Frames.back();
    if (const auto Own = llvm::find_if(
            I->Frames, [&](Frame F) { return Flow.nodeAt(F).has_value(); });
        !IsCall && Own != I->Frames.end())
      At = &*Own;
    return {At->Function == NoIndex ? ""
                                    : llvm::demangle(P.Functions[At->Function]),
            {At->File == NoIndex ? "" : P.Files[At->File].Path, At->Line,
             At->Column}};
  }

  const Profile &P;
  TextSpans Spans;
  SourceFlow Flow;
  Alignment Aligned;
  double AllSamples;
};

Branches::Branches(const UnitContext &Unit, const FunctionDecl &Function)
    : Read(std::make_unique<Reader>(Unit, Function)) {}

Branches::~Branches() = default;

std::optional<Outcomes> Branches::outcomesOf(const Expr &Condition) const {
  const auto Seen = Read->compose(&Condition, [&](const Node *Test) {
    return Read->Aligned.outcomesOf(Test);
  });
  return Seen && Seen->runs() > 0 ? Seen : std::nullopt;
}

Outcomes Branches::jumpsOf(const Expr &Condition) const {
  return Read
      ->compose(&Condition,
                [&](const Node *Test) {
                  return Read->Aligned.outcomesOf(Test, /*OnlyJumps=*/true);
                })
      .value_or(Outcomes{});
}

std::optional<double> Branches::runsOf(const Stmt &Text) const {
  const Node *Entry = Read->Flow.entryOf(&Text);
  if (const auto *Condition = dyn_cast<Expr>(&Text))
    if (const auto Seen = outcomesOf(*Condition))
      return Seen->runs();
  // An arm may have no code of its own, but its condition tells.
  for (const Node &Test : Read->Flow.nodes()) {
    if (!Test.isCondition() || !llvm::is_contained(Test.Next, Entry))
      continue;
    const Expr *Condition = nullptr;
    const Stmt *Then = nullptr, *Else = nullptr;
    if (const auto *If = dyn_cast<IfStmt>(Test.Decision))
      std::tie(Condition, Then, Else) =
          std::tuple(If->getCond(), If->getThen(), If->getElse());
    else if (const auto *Choice = dyn_cast<ConditionalOperator>(Test.Decision))
      std::tie(Condition, Then, Else) = std::tuple(
          Choice->getCond(), Choice->getTrueExpr(), Choice->getFalseExpr());
    if (&Text == Then || &Text == Else)
      if (const auto Seen = outcomesOf(*Condition))
        return &Text == Then ? Seen->Held : Seen->Failed;
  }
  bool Repeats = false;
  analysis::forEachStmt(
      &Text, [&](const Stmt *S) { Repeats |= analysis::bodyOf(S) != nullptr; });
  const std::optional<TextSpan> Span = Read->Spans.of(Text.getSourceRange());
  return Read->Aligned.entriesTo(
      [&](const Node *N) { return Span && isWithin(N, *Span); }, Repeats);
}

BranchCost Branches::costIn(const Stmt &Text) const {
  return Read->costOf(Read->branchesIn(Text));
}

BranchCost Branches::costOf(const Stmt &Decision) const {
  return Read->costOf(Read->branchesOf(Decision));
}

std::vector<BranchTarget> Branches::targetsOf(const Stmt &Jump) const {
  std::vector<BranchTarget> Targets;
  double Runs = 0;
  for (const Branch *B : Read->branchesOf(Jump)) {
    if (!isIndirect(*B->Code))
      continue;
    double Seen = 0;
    for (const Way &Each : B->Code->Ways) {
      const BranchTarget New = Read->targetAt(Each.To, isa<CallExpr>(Jump));
      auto Same = llvm::find_if(Targets, [&](const BranchTarget &Old) {
        return Old.Function == New.Function && Old.Where == New.Where;
      });
      if (Same == Targets.end())
        Same = Targets.insert(Same, New);
      Same->Share += static_cast<double>(Each.Count);
      Seen += static_cast<double>(Each.Count);
    }
    Runs += std::max(Seen, static_cast<double>(B->Code->Traced));
  }
  for (BranchTarget &Each : Targets)
    Each.Share /= std::max(Runs, 1.0);
  std::ranges::stable_sort(Targets, std::greater(), &BranchTarget::Share);
  return Targets;
}

double Branches::shareOf(SourceRange Text) const {
  const std::optional<TextSpan> Span = Read->Spans.of(Text);
  if (!Span)
    return 0;
  LoopTexts Texts = {{*Span, {}}};
  attribute(Read->P, Texts, /*FollowsCalls=*/false);
  return shareIn(Texts.begin()->second, Read->P);
}

double waitForMemoryIn(const Site &Hot) {
  const TimeSplit &Time = Hot.Measured.Time;
  const double Waits =
      timeIn(Time, Bucket::DramBound) + timeIn(Time, Bucket::DataTlb);
  return Waits > 0 ? Waits / totalOf(Time) : 0;
}

std::vector<std::unique_ptr<Site>>
findDecisions(const UnitContext &Unit,
              llvm::function_ref<bool(const Stmt &)> IsWanted) {
  DecisionFinder Finder(Unit, IsWanted);
  Finder.TraverseAST(Unit.AST);
  return Finder.take();
}

} // namespace tma

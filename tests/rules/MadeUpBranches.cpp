// Branches that a test asks for, by comments on the lines where tests start:
//
//   // holds 90% 10%        how often each test of the line holds, with its `!`
//   // misses 30%           how often its branches and calls are mispredicted
//   // mispredicts          holds 50% misses 30%; a call has three targets
//   // targets f 60% g 40%  where a call goes
//   // takes 25%            on a case label: its part of the switch's runs
//   // waits 90%            the part of the run that it waits for memory
//   // frontend             anywhere: the program is frontend bound
//
// Several may share a comment. A function with any of them becomes machine code
// of one instruction for each node, and its other tests hold half of the time.
// Every test jumps if it fails. With --walk=misses, there are only samples of
// mispredictions.
#include "rules/advice/SourceFlow.h"
#include "rules/advice/UserCodeVisitor.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/selects/Filters.h"
#include "tests/rules/MadeUpMarks.h"

#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace tma {
namespace {

using Node = SourceFlow::Node;

constexpr double Calls = 1e6;

struct Mark {
  explicit Mark(llvm::StringRef Text) {
    llvm::StringRef Key, Name;
    for (llvm::StringRef Word : llvm::split(Text, ' ')) {
      double Percent = 0;
      if (Word.consume_back("%") && !Word.getAsDouble(Percent))
        Figures[Key].push_back({Name.str(), Percent / 100});
      else if (llvm::is_contained(
                   {"holds", "misses", "targets", "takes", "waits"}, Word))
        Key = Word;
      else
        Name = Word;
    }
    Figures.erase("");
    if (Text == "mispredicts")
      *this = Mark("holds 50% misses 30% targets f 50% g 30% h 20%");
  }

  std::optional<double> operator()(llvm::StringRef Key, size_t Nth = 0) const {
    const auto Found = Figures.find(Key);
    if (Found == Figures.end())
      return std::nullopt;
    return Found->second[std::min(Nth, Found->second.size() - 1)].second;
  }

  std::map<llvm::StringRef, std::vector<std::pair<std::string, double>>>
      Figures;
};

class Compiler : public UserCodeVisitor {
public:
  Compiler(const ASTContext &AST, bool IsTraced, Profile &P,
           std::set<std::pair<uint32_t, unsigned>> &Done)
      : UserCodeVisitor(AST), IsTraced(IsTraced), P(P), Done(Done) {}

  bool VisitFunctionDecl(const FunctionDecl *D) override {
    if (!D->doesThisDeclarationHaveABody() || !D->getBody() ||
        D->isImplicit() || D->isDependentContext())
      return true;
    bool IsMarked = false;
    analysis::forEachStmt(D->getBody(), [&](const Stmt *S) {
      IsMarked |= !markOf(S).Figures.empty();
      if (const auto *Not = dyn_cast<UnaryOperator>(S);
          Not && Not->getOpcode() == UO_LNot)
        Negated.insert(coreOf(Not->getSubExpr()));
    });
    if (!IsMarked)
      return true;
    // This enters the file in the profile, and ends any block before it.
    Instruction &Start =
        at(addInstructionAt(D->getBody()->getBeginLoc(), SM, P));
    Start.Leaves = Exit::Return;
    if (Done.emplace(Start.Frames[0].File, Start.Frames[0].Line).second)
      compile(*D);
    return true;
  }

private:
  Mark markOf(const Stmt *S) const {
    return Mark(S->getBeginLoc().isValid() ? markAfter(S->getBeginLoc(), SM)
                                           : "");
  }

  Instruction &at(CodeAddress Code) {
    return P.Modules.front().Instructions[Code.Address];
  }

  void compile(const FunctionDecl &Function) {
    TextSpans Spans(SM, P);
    const SourceFlow Flow(Function, Spans);
    Places.clear();
    Odds.clear();
    Order.clear();
    // Nodes come in the reverse of the order of their text.
    std::map<unsigned, size_t> TestsInLine;
    for (const Node &N : llvm::reverse(Flow.nodes())) {
      const bool HasPlace = N.Text && N.Text->getBeginLoc().isValid();
      const SourceLocation Loc =
          HasPlace ? N.Text->getBeginLoc() : Function.getBody()->getEndLoc();
      Places[&N] = addInstructionAt(Loc, SM, P);
      if (!HasPlace && &N != Flow.exit())
        at(Places[&N]).Frames = {{}};
      Odds[&N] = oddsOf(N, Flow, TestsInLine[SM.getExpansionLineNumber(Loc)]);
    }

    const Node *Entry = Flow.entryOf(Function.getBody());
    sort(Entry);
    llvm::DenseMap<const Node *, double> Runs = {{Entry, Calls}};
    for (const Node *N : llvm::reverse(Order)) {
      const double Count = Runs[N];
      Instruction &I = at(Places[N]);
      for (const auto [Next, Part] : llvm::zip(N->Next, Odds[N])) {
        // What goes round a loop is not followed, so as much goes on after it.
        const bool EndsLoop = N->isCondition() && analysis::bodyOf(N->Decision);
        Runs[Next] += EndsLoop ? Count : Count * Part;
        if (IsTraced)
          I.Ways.push_back({Places[Next], uint64_t(Count * Part)});
      }
      I.Traced = IsTraced ? uint64_t(Count) : 0;
      I.Leaves = N->isCondition()  ? Exit::Conditional
                 : N->Decision     ? Exit::IndirectJump
                 : N->Next.empty() ? Exit::Return
                                   : Exit::Direct;
      if (N->Decision)
        addCost(Places[N], markOf(N->Text));
      if (N->Text)
        addCalls(N->Text, N->Decision != nullptr, I.Traced);
    }
  }

  std::vector<double> oddsOf(const Node &N, const SourceFlow &Flow,
                             size_t &TestsInLine) const {
    if (N.isCondition()) {
      const double Holds = markOf(N.Text)("holds", TestsInLine++).value_or(0.5);
      if (Negated.contains(N.Text))
        return {1 - Holds, Holds};
      return {Holds, 1 - Holds};
    }
    std::vector<double> Parts(N.Next.size(), 1.0 / double(N.Next.size()));
    if (const auto *Switch = dyn_cast_or_null<SwitchStmt>(N.Decision))
      for (const SwitchCase *Case = Switch->getSwitchCaseList(); Case;
           Case = Case->getNextSwitchCase())
        for (const auto [Next, Part] : llvm::zip(N.Next, Parts))
          if (Next == Flow.entryOf(Case))
            Part = markOf(Case)("takes").value_or(Part);
    return Parts;
  }

  /// Each node after all that it leads to, loops aside.
  void sort(const Node *N) {
    if (!Sorted.insert(N).second)
      return;
    for (const Node *Next : N->Next)
      sort(Next);
    Order.push_back(N);
    if (Order.size() == Sorted.size())
      Sorted.clear();
  }

  void addCost(CodeAddress Code, const Mark &Asked) {
    if (Asked.Figures.empty())
      return;
    P.Stacks.push_back({.Code = Code, .Samples = 1});
    const std::optional<double> Rate = Asked("misses");
    if (!Rate)
      return;
    at(Code).Mispredicts =
        IsTraced
            ? Misses{.Share = *Rate, .Rate = Rate, .Cycles = 16}
            : Misses{.Share = *Rate, .Samples = 1000, .How = Basis::Sampled};
    // In parts of the run, until its length is known.
    if (IsTraced)
      at(Code).Time[Bucket::BranchMispredicts] = *Rate;
    if (const std::optional<double> Waits = Asked("waits"))
      at(Code).Time[Bucket::DramBound] = *Waits;
  }

  void addCalls(const Stmt *S, bool InTest, uint64_t Runs) {
    if (!S || isa<LambdaExpr, ConditionalOperator>(S))
      return;
    for (const Stmt *Child : S->children())
      addCalls(Child, InTest, Runs);
    const auto *Call = dyn_cast<CallExpr>(S);
    const auto *Method =
        Call ? dyn_cast_or_null<CXXMethodDecl>(Call->getDirectCallee())
             : nullptr;
    const bool IsIndirect =
        Call && (!Call->getDirectCallee() ||
                 (Method && (Method->isVirtual() ||
                             Method->getParent()->getName() == "function")));
    Mark Asked = markOf(S);
    if (Call && selects::isFilter(*Call) && !Asked.Figures.empty()) {
      const CodeAddress Code = addInstructionAt(Call->getExprLoc(), SM, P);
      at(Code).Leaves = Exit::Conditional;
      at(Code).Traced = Runs;
      addCost(Code, Asked);
    }
    if (!IsIndirect || InTest || Asked.Figures.empty())
      return;
    const CodeAddress Code = addInstructionAt(Call->getExprLoc(), SM, P);
    at(Code).Leaves = Exit::IndirectCall;
    at(Code).Traced = Runs;
    addCost(Code, Asked);
    for (const auto &[Name, Part] : Asked.Figures["targets"]) {
      const CodeAddress Target = addInstructionAt(Call->getExprLoc(), SM, P);
      at(Target).Frames = {{uint32_t(P.Functions.size())}};
      P.Functions.push_back(Name);
      if (IsTraced)
        at(Code).Ways.push_back({Target, uint64_t(double(Runs) * Part)});
    }
  }

  bool IsTraced;
  Profile &P;
  std::set<std::pair<uint32_t, unsigned>> &Done;
  llvm::DenseMap<const Node *, CodeAddress> Places;
  llvm::DenseMap<const Node *, std::vector<double>> Odds;
  std::vector<const Node *> Order;
  llvm::DenseSet<const Node *> Sorted;
  llvm::DenseSet<const Stmt *> Negated;
};

void addBranches(llvm::ArrayRef<const ASTContext *> Units, MadeUpWalk Kind,
                 Profile &P) {
  auto &Code = P.Modules.front().Instructions;
  const size_t First = Code.size();
  std::set<std::pair<uint32_t, unsigned>> Done;
  for (const ASTContext *AST : Units) {
    Compiler(*AST, Kind != MadeUpWalk::Misses, P, Done).TraverseAST(*AST);
    const SourceManager &SM = AST->getSourceManager();
    if (!SM.getBufferData(SM.getMainFileID()).contains("// frontend"))
      continue;
    P.Counted.Cores = {
        {.Tree = {{Bucket::FrontendBound, {0.5, Basis::Counted}}}}};
    P.Fetched = {1'000'000, 200'000, 400 << 10, 150 << 10, 250};
  }
  const auto AllSamples = double(P.totalSamples());
  for (auto &[Address, I] : llvm::drop_begin(Code, First))
    for (auto &[Cause, Time] : I.Time)
      Time *= AllSamples;
}

const MarkReader Reader(addBranches);

} // namespace
} // namespace tma

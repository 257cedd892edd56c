#include "rules/advice/SourceFlow.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/Builtins.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma {

const Expr *coreOf(const Expr *Condition) {
  const Expr *Core = Condition->IgnoreParenImpCasts();
  const auto *Call = dyn_cast<CallExpr>(Core);
  return Call && Call->getBuiltinCallee() == Builtin::BI__builtin_expect
             ? coreOf(Call->getArg(0))
             : Core;
}

bool isOneMacro(const Stmt &S, const SourceManager &SM) {
  return S.getBeginLoc().isMacroID() && SM.getExpansionLoc(S.getBeginLoc()) ==
                                            SM.getExpansionLoc(S.getEndLoc());
}

/// Works backwards: each method is told what follows, and returns its entry.
class SourceFlow::Builder {
public:
  Builder(SourceFlow &Flow, const SourceManager &SM, TextSpans &Spans)
      : Flow(Flow), SM(SM), Spans(Spans) {}

  const Node *statement(const Stmt *S, const Node *Next) {
    if (!S)
      return Next;
    const Node *Entry = dispatch(S, Next);
    return Flow.Entries[S] = Entry;
  }

  void claim(SourceRange Text, std::optional<const Node *> Owner) {
    if (const auto Span = Text.isValid() ? Spans.of(Text) : std::nullopt)
      Flow.Regions.push_back({*Span, Owner});
  }

private:
  Node *add(Node New = {}) { return &Flow.Nodes.emplace_back(std::move(New)); }

  const Node *dispatch(const Stmt *S, const Node *Next) {
    if (isa<ReturnStmt, CXXThrowExpr>(S))
      return simple(S, {.Text = S, .Next = {Flow.exit()}});
    if (isOneMacro(*S, SM))
      return simple(S, {.Text = S, .Next = {Next}});
    if (const auto *Block = dyn_cast<CompoundStmt>(S)) {
      for (const Stmt *Each : llvm::reverse(Block->body()))
        Next = statement(Each, Next);
      claim(S->getSourceRange(), nullptr);
      return Next;
    }
    if (const auto *If = dyn_cast<IfStmt>(S); If && If->getCond())
      return statement(
          If->getInit(),
          statement(If->getConditionVariableDeclStmt(),
                    decision(S, If->getCond(), statement(If->getThen(), Next),
                             statement(If->getElse(), Next))));
    if (const auto *For = dyn_cast<ForStmt>(S))
      return statement(For->getInit(), loop(S, For->getCond(), For->getBody(),
                                            For->getInc(), Next));
    if (const auto *For = dyn_cast<CXXForRangeStmt>(S))
      return loop(S, For->getCond(), For->getBody(), nullptr, Next);
    if (const auto *While = dyn_cast<WhileStmt>(S))
      return loop(S, While->getCond(), While->getBody(), nullptr, Next);
    if (const auto *Do = dyn_cast<DoStmt>(S)) {
      loop(S, Do->getCond(), Do->getBody(), nullptr, Next);
      return Flow.entryOf(Do->getBody());
    }
    if (const auto *Switch = dyn_cast<SwitchStmt>(S))
      return dispatchOver(*Switch, Next);
    if (const auto *Case = dyn_cast<SwitchCase>(S))
      return add({.Next = {statement(Case->getSubStmt(), Next)}});
    if (const auto *Label = dyn_cast<LabelStmt>(S)) {
      Node *Place = placeOf(Label->getDecl());
      Place->Next = {statement(Label->getSubStmt(), Next)};
      return Place;
    }
    if (const auto *Attributed = dyn_cast<AttributedStmt>(S))
      return statement(Attributed->getSubStmt(), Next);
    if (const auto *Parallel = dyn_cast<OMPExecutableDirective>(S);
        Parallel && Parallel->hasAssociatedStmt())
      return statement(Parallel->getRawStmt(), Next);
    if (const auto *Try = dyn_cast<CXXTryStmt>(S))
      return statement(Try->getTryBlock(), Next);
    if (const auto *Goto = dyn_cast<GotoStmt>(S))
      Next = placeOf(Goto->getLabel());
    else if (isa<BreakStmt, ContinueStmt>(S))
      Next = isa<BreakStmt>(S) ? AfterBreak : AfterContinue;
    return simple(S, {.Text = S, .Next = {Next ? Next : Flow.exit()}});
  }

  Node *placeOf(const LabelDecl *Label) {
    Node *&Place = Labels[Label];
    return Place = Place ? Place : add();
  }

  const Node *loop(const Stmt *Loop, const Expr *Condition, const Stmt *Body,
                   const Stmt *Step, const Node *Next) {
    Node *Top = add();
    const llvm::SaveAndRestore Break(AfterBreak, Next);
    const llvm::SaveAndRestore Continue(AfterContinue, statement(Step, Top));
    const Node *Inside = statement(Body, AfterContinue);
    Top->Next = {Condition ? decision(Loop, Condition, Inside, Next) : Inside};
    return Top;
  }

  const Node *dispatchOver(const SwitchStmt &Switch, const Node *Next) {
    const llvm::SaveAndRestore Break(AfterBreak, Next);
    statement(Switch.getBody(), Next);
    Node Test{Switch.getCond(), &Switch, {Next}};
    for (const SwitchCase *Case = Switch.getSwitchCaseList(); Case;
         Case = Case->getNextSwitchCase())
      if (const Node *Entry = Flow.entryOf(Case))
        Test.Next.push_back(Entry);
    const Node *Entry = simple(Switch.getCond(), std::move(Test));
    claim(Switch.getSourceRange(), Flow.testOf(Switch.getCond()));
    return Entry;
  }

  /// GCC places the first test at the keyword or its parenthesis.
  const Node *decision(const Stmt *Decision, const Expr *Condition,
                       const Node *IfTrue, const Node *IfFalse) {
    const Node *Entry = test(Decision, Condition, IfTrue, IfFalse);
    claim(Decision->getSourceRange(), Leftmost);
    return Entry;
  }

  const Node *test(const Stmt *Decision, const Expr *Condition,
                   const Node *IfTrue, const Node *IfFalse) {
    const Expr *Core = coreOf(Condition);
    const auto *Not = dyn_cast<UnaryOperator>(Core);
    const auto *Both = dyn_cast<BinaryOperator>(Core);
    const Node *Entry = nullptr;
    if (Not && Not->getOpcode() == UO_LNot && !isOneMacro(*Core, SM)) {
      Entry = test(Decision, Not->getSubExpr(), IfFalse, IfTrue);
      claim(Core->getSourceRange(), Leftmost);
    } else if (Both && Both->isLogicalOp() && !isOneMacro(*Core, SM)) {
      const Node *Right = test(Decision, Both->getRHS(), IfTrue, IfFalse);
      // And it places each later test at the operator before it.
      claim(Both->getOperatorLoc(), Leftmost);
      const bool IsAnd = Both->getOpcode() == BO_LAnd;
      Entry = test(Decision, Both->getLHS(), IsAnd ? Right : IfTrue,
                   IsAnd ? IfFalse : Right);
    } else {
      Entry = simple(Core, {Core, Decision, {IfTrue, IfFalse}});
      Leftmost = Flow.testOf(Core);
    }
    return Flow.Entries[Condition] = Entry;
  }

  /// The decisions within an expression come before the rest of it.
  const Node *simple(const Stmt *S, Node New) {
    if (S->getSourceRange().isValid())
      New.Span = Spans.of(S->getSourceRange());
    const Node *Own = add(std::move(New));
    if (Own->Decision)
      Flow.Tests[S] = Own;
    const Node *Entry = decisionsIn(S, Own);
    claim(S->getSourceRange(), Own);
    return Entry;
  }

  const Node *decisionsIn(const Stmt *S, const Node *Next) {
    if (!S || isOneMacro(*S, SM))
      return Next;
    if (const auto *Lambda = dyn_cast<LambdaExpr>(S)) {
      claim(Lambda->getBody()->getSourceRange(), std::nullopt);
      return Next;
    }
    if (const auto *Choice = dyn_cast<ConditionalOperator>(S))
      return decision(S, Choice->getCond(),
                      statement(Choice->getTrueExpr(), Next),
                      statement(Choice->getFalseExpr(), Next));
    if (const auto *Both = dyn_cast<BinaryOperator>(S);
        Both && Both->isLogicalOp())
      return decision(S, Both, add({.Next = {Next}}), add({.Next = {Next}}));
    const auto Children = llvm::to_vector(S->children());
    for (const Stmt *Child : llvm::reverse(Children))
      Next = decisionsIn(Child, Next);
    return Next;
  }

  SourceFlow &Flow;
  const SourceManager &SM;
  TextSpans &Spans;
  llvm::DenseMap<const LabelDecl *, Node *> Labels;
  const Node *AfterBreak = nullptr, *AfterContinue = nullptr;
  /// The first test of the condition that was built last.
  const Node *Leftmost = nullptr;
};

SourceFlow::SourceFlow(const FunctionDecl &Function, TextSpans &Spans)
    : Nodes(1) {
  Builder Build(*this, Function.getASTContext().getSourceManager(), Spans);
  Build.claim(Function.getBody()->getEndLoc(), exit());
  Build.statement(Function.getBody(), exit());
  Build.claim(Function.getSourceRange(), nullptr);
}

std::optional<const SourceFlow::Node *>
SourceFlow::nodeAt(const Frame &At) const {
  if (Regions.empty() || !Regions.back().Span.contains(At))
    return std::nullopt;
  const auto Find = [&](bool OnlyTests) {
    return llvm::find_if(Regions, [&](const Region &R) {
      return R.Span.contains(At) &&
             (!OnlyTests || (R.Span.Begin.first == At.Line && R.Owner &&
                             *R.Owner && (*R.Owner)->Decision));
    });
  };
  // Without columns, a line with a test counts as that test.
  const auto Found = Find(/*OnlyTests=*/At.Column == 0);
  return (Found == Regions.end() ? Find(false) : Found)->Owner;
}

} // namespace tma

#include "rules/analysis/chains/Chain.h"

#include "rules/analysis/effects/Exits.h"

using namespace clang;

namespace tma::chains {
namespace {

using Form = Chain::Form;

/// One that declares something must stay ahead of what can name it.
const IfStmt *plainIf(const Stmt *S) {
  const auto *If = dyn_cast_or_null<IfStmt>(S);
  return If && If->getStatementKind() == IfStatementKind::Ordinary &&
                 !If->hasInitStorage() && !If->hasVarStorage() &&
                 If->getIfLoc().isFileID()
             ? If
             : nullptr;
}

const Stmt *withoutLabels(const Stmt *S) {
  if (const auto *Case = dyn_cast<SwitchCase>(S))
    return withoutLabels(Case->getSubStmt());
  const auto *Label = dyn_cast<LabelStmt>(S);
  return Label ? withoutLabels(Label->getSubStmt()) : S;
}

/// Adds an `if` and those after its `else`.
void extend(Chain &C, const IfStmt *If) {
  for (; If; If = plainIf(C.Otherwise)) {
    C.Links.push_back({If->getCond(), If->getThen(), If});
    C.Otherwise = If->getElse();
  }
}

/// Whether control goes on after the statement only if all its tests fail.
bool onlyFallsThrough(const IfStmt *If) {
  return If && analysis::leaves(If->getThen()) &&
         (!If->getElse() || onlyFallsThrough(plainIf(If->getElse())));
}

std::optional<Chain> ifsAt(const IfStmt &Head, const ParentMap &Parents) {
  const Stmt *Parent = Parents.getParent(&Head);
  if (const IfStmt *Outer = plainIf(Parent); Outer && Outer->getElse() == &Head)
    return std::nullopt;
  Chain C{Form::Ifs};
  extend(C, &Head);

  const Stmt *Labelled = &Head;
  for (; isa_and_nonnull<SwitchCase, LabelStmt>(Parent);
       Parent = Parents.getParent(Parent))
    Labelled = Parent;
  const auto *Block = dyn_cast_or_null<CompoundStmt>(Parent);
  if (!Block || !onlyFallsThrough(&Head))
    return C;
  const auto *At = llvm::find(Block->body(), Labelled);
  if (Labelled == &Head && At != Block->body_begin() &&
      onlyFallsThrough(plainIf(withoutLabels(At[-1]))))
    return std::nullopt;
  for (++At; At != Block->body_end() && onlyFallsThrough(plainIf(*At)); ++At)
    extend(C, plainIf(*At));
  if (At != Block->body_end() && analysis::leaves(*At))
    C.Following = *At;
  return C;
}

const ConditionalOperator *choiceIn(const Stmt *S) {
  const auto *Choice =
      dyn_cast<ConditionalOperator>(cast<Expr>(S)->IgnoreParenImpCasts());
  return Choice && Choice->getQuestionLoc().isFileID() ? Choice : nullptr;
}

void flatten(const Expr *E, BinaryOperatorKind Op, Chain &C) {
  const auto *Both = dyn_cast<BinaryOperator>(E->IgnoreImplicit());
  if (!Both || Both->getOpcode() != Op || !Both->getOperatorLoc().isFileID())
    return C.Links.push_back({E});
  flatten(Both->getLHS(), Op, C);
  flatten(Both->getRHS(), Op, C);
}

std::optional<Chain> expressionsAt(const Expr &Head, const ParentMap &Parents) {
  if (const auto *Both = dyn_cast<BinaryOperator>(&Head)) {
    const auto *Outer =
        dyn_cast_or_null<BinaryOperator>(Parents.getParent(Both));
    if (Outer && Outer->getOpcode() == Both->getOpcode())
      return std::nullopt;
    Chain C{Both->getOpcode() == BO_LAnd ? Form::And : Form::Or};
    flatten(Both, Both->getOpcode(), C);
    return C;
  }
  const auto *Outer = dyn_cast_or_null<ConditionalOperator>(
      Parents.getParentIgnoreParenImpCasts(const_cast<Expr *>(&Head)));
  if (Outer && choiceIn(Outer->getFalseExpr()) == &Head)
    return std::nullopt;
  Chain C{Form::Choices};
  for (const auto *Next = choiceIn(&Head); Next; Next = choiceIn(C.Otherwise)) {
    C.Links.push_back({Next->getCond(), Next->getTrueExpr()});
    C.Otherwise = Next->getFalseExpr();
  }
  return C;
}

} // namespace

SourceRange Chain::range() const {
  const Link &First = Links.front(), &Last = Links.back();
  const Stmt *End = Otherwise  ? Otherwise
                    : Last.Arm ? Last.Arm
                               : Last.Condition;
  return {First.If ? First.If->getBeginLoc() : First.Condition->getBeginLoc(),
          End->getEndLoc()};
}

bool mayStartChain(const Stmt &S) {
  const auto *Both = dyn_cast<BinaryOperator>(&S);
  return plainIf(&S) || isa<ConditionalOperator>(S) ||
         (Both && Both->isLogicalOp());
}

std::optional<Chain> chainAt(const Stmt &Head, const ParentMap &Parents) {
  const std::optional<Chain> Found =
      isa<IfStmt>(Head) ? ifsAt(cast<IfStmt>(Head), Parents)
                        : expressionsAt(cast<Expr>(Head), Parents);
  return Found && Found->Links.size() > 1 ? Found : std::nullopt;
}

std::optional<Chain> withDefaultAsLink(Chain Tests) {
  if (Tests.Kind != Form::Ifs || !(Tests.Otherwise || Tests.Following) ||
      !boundOf(Tests.Links.back()))
    return std::nullopt;
  Tests.Links.back().IsInverted = true;
  return Tests;
}

const BinaryOperator *boundOf(const Link &Test) {
  const auto *Bound =
      dyn_cast<BinaryOperator>(Test.Condition->IgnoreParenImpCasts());
  return Bound && Bound->isRelationalOp() && Bound->getOperatorLoc().isFileID()
             ? Bound
             : nullptr;
}

} // namespace tma::chains

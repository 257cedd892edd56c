#include "rules/analysis/selects/Paths.h"

#include "rules/analysis/selects/Hazards.h"

using namespace clang;

namespace tma::selects {
namespace {

/// With `x -= 3` as `x += -3`, if all that it does is to take such steps.
std::optional<Action> asAddition(const Action &Step, const ASTContext &AST) {
  bool AreSteps = Step.Kind == Action::Assign &&
                  (Step.Op == BO_AddAssign || Step.Op == BO_SubAssign);
  const Tree Paths =
      grafted(AreSteps ? Step.Paths : nullptr, [&](const Tree &Leaf) {
        const QualType Type = Leaf->Target->getType();
        const std::optional<int64_t> Size =
            Leaf->Value ? integerOf(bare(Leaf->Value), AST) : 1;
        AreSteps &= Size && *Size > INT32_MIN && Type->isIntegerType() &&
                    !Type->isBooleanType() &&
                    (!Leaf->Value || bare(Leaf->Value)->getType() == AST.IntTy);
        const llvm::APInt Addend(
            32, Step.Op == BO_SubAssign ? -Size.value_or(0) : Size.value_or(0),
            /*isSigned=*/true, /*implicitTrunc=*/true);
        return leaf(Leaf->Source, Leaf->Target,
                    IntegerLiteral::Create(AST, Addend, AST.IntTy, {}));
      });
  return AreSteps ? std::optional(Action{Action::Assign, Paths, BO_AddAssign})
                  : std::nullopt;
}

/// The two in a form in which they can be one, if there is any.
std::pair<Action, Action> aligned(const Action &A, const Action &B,
                                  const ASTContext &AST) {
  const std::optional<Action> X = asAddition(A, AST), Y = asAddition(B, AST);
  return X && Y ? std::pair(*X, *Y) : std::pair(A, B);
}

/// How well two actions of opposite arms would do as one; 0 if they cannot.
unsigned affinity(const Action &A, const Action &B,
                  const Surroundings &Around) {
  if (A.Kind != B.Kind || A.Op != B.Op ||
      (A.Kind != Action::Assign && A.Kind != Action::Append))
    return 0;
  const auto Typical = [](const Action &Each) -> const Node & {
    return **llvm::max_element(leavesOf(Each.Paths), [](auto *P, auto *Q) {
      return !P->Value && Q->Value;
    });
  };
  const Node &X = Typical(A), &Y = Typical(B);
  // A step of one suits any arithmetic, but two values must have one type.
  if (A.Op != BO_Assign && X.Value && Y.Value &&
      !ASTContext::hasSameUnqualifiedType(X.Value->getType(),
                                          Y.Value->getType()))
    return 0;
  if (A.Op != BO_Assign && !X.Value != !Y.Value &&
      !(X.Value ? X : Y).Value->getType()->isIntegerType())
    return 0;
  if (A.Kind == Action::Append && cast<CallExpr>(X.Source)->getNumArgs() !=
                                      cast<CallExpr>(Y.Source)->getNumArgs())
    return 0;
  if (isSame(X.Target, Y.Target))
    return 2;
  const auto IsIndexed = [&](const Expr *Target) {
    const std::optional<Element> Part = elementOf(Target);
    return Part && Part->Index && !Around.isPrivate(Target);
  };
  return A.Kind == Action::Assign && IsIndexed(X.Target) &&
         IsIndexed(Y.Target) &&
         ASTContext::hasSameType(X.Target->getType(), Y.Target->getType());
}

} // namespace

Tree leaf(const Stmt *Source, const Expr *Target, const Expr *Value) {
  return std::make_shared<Node>(
      Node{.Source = Source, .Target = Target, .Value = Value});
}

Tree fork(const Test &Asks, Tree Then, Tree Else) {
  if (!Then && !Else)
    return nullptr;
  return std::make_shared<Node>(Node{Asks, std::move(Then), std::move(Else)});
}

std::vector<const Node *> leavesOf(const Tree &T) {
  if (!T || !T->Asks)
    return T ? std::vector{T.get()} : std::vector<const Node *>();
  std::vector<const Node *> Leaves = leavesOf(T->Then);
  llvm::append_range(Leaves, leavesOf(T->Else));
  return Leaves;
}

Tree grafted(const Tree &T, llvm::function_ref<Tree(const Tree &)> Replace) {
  if (!T || !T->Asks)
    return T ? Replace(T) : nullptr;
  Tree Then = grafted(T->Then, Replace), Else = grafted(T->Else, Replace);
  return Then == Else ? Then : fork(*T->Asks, std::move(Then), std::move(Else));
}

Actions merged(const Test &Asks, const Actions &Then, const Actions &Else,
               const Surroundings &Around) {
  std::vector Best(Then.size() + 1, std::vector<unsigned>(Else.size() + 1));
  const auto Joined = [&](size_t I, size_t J) {
    const auto [A, B] = aligned(Then[I], Else[J], Around.AST);
    const unsigned Gain = affinity(A, B, Around);
    return Gain ? Gain + Best[I + 1][J + 1] : 0;
  };
  for (size_t I = Then.size(); I-- > 0;)
    for (size_t J = Else.size(); J-- > 0;)
      Best[I][J] = std::max({Best[I + 1][J], Best[I][J + 1], Joined(I, J)});

  // What only reads goes first, while more is known of the values.
  const auto Reads = [](const Action &A) { return A.Kind <= Action::Declare; };
  Actions All;
  for (size_t I = 0, J = 0; I < Then.size() || J < Else.size();) {
    bool TakesThen = J == Else.size(), TakesElse = I == Then.size();
    if (!TakesThen && !TakesElse) {
      const bool Joins = Best[I][J] && Best[I][J] == Joined(I, J);
      TakesThen = Joins || (Best[I][J] == Best[I + 1][J] && !Reads(Else[J]));
      TakesElse = Joins || !TakesThen;
    }
    const auto [A, B] = TakesThen && TakesElse
                            ? aligned(Then[I++], Else[J++], Around.AST)
                        : TakesThen ? std::pair(Then[I++], Action())
                                    : std::pair(Action(), Else[J++]);
    All.push_back(TakesThen ? A : B);
    All.back().Paths = fork(Asks, A.Paths, B.Paths);
  }
  return All;
}

} // namespace tma::selects

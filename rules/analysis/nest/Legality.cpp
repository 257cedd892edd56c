#include "rules/analysis/nest/Legality.h"

#include "clang/Lex/Lexer.h"

using namespace clang;

namespace tma::analysis {
namespace {

// The test of all pairs takes some seconds at this size.
constexpr size_t MaxAccesses = 400;

bool isCounter(const Access &A) {
  return A.Reduces && A.Reduces->Operator == Reduction::Count;
}

bool commute(const Access &A, const Access &B) {
  return A.Reduces && B.Reduces && A.Reduces->Operator == B.Reduces->Operator &&
         A.Where.isLike(B.Where);
}

/// A counter that is seen after the nest ends on the same value in any order,
/// if every loop is a rectangle and none is empty.
llvm::Error keepFinalCounters(const LoopNest &Nest, Preconditions &Needs) {
  const Access *Counter = nullptr;
  for (const Node &N : Nest.nodes())
    for (const Access &A : N.Does.Accesses)
      if (isCounter(A) && (!Counter || A.When.IsConditional || !N.Loop))
        Counter = &A;
  if (!Counter)
    return llvm::Error::success();
  const auto IsSettled = [&](const Node &N) {
    if (!N.Loop)
      return llvm::none_of(N.Does.Accesses, isCounter);
    return isRectangular(*N.Loop) && !N.Children.empty() &&
           Needs.requireReached(N.Children.front()->When);
  };
  if (llvm::all_of(Nest.nodes(), IsSettled))
    return llvm::Error::success();
  return Nest.refuse(Counter->Source,
                     "the last value of '" +
                         Counter->Where.Declared->getName() +
                         "' may be used after the loops, and could be another");
}

/// Should a vector fail to grow, nothing else may show how far the nest got.
llvm::Error checkAppends(const LoopNest &Nest) {
  std::vector<const Access *> Writes;
  for (const Node &N : Nest.nodes())
    for (const Access &A : N.Does.Accesses)
      if (A.Writes)
        Writes.push_back(&A);
  const auto Append = std::ranges::find(Writes, true, &Access::Appends);
  if (Append == Writes.end())
    return llvm::Error::success();
  const auto VectorOf = [](const Access *A) {
    return A->Where.prefix(A->Where.Steps.size() - 1);
  };
  if (!VectorOf(*Append).varies() && llvm::all_of(Writes, [&](const Access *A) {
        return A->Appends && VectorOf(A) == VectorOf(*Append);
      }))
    return llvm::Error::success();
  return Nest.refuse((*Append)->Source,
                     "this may run out of memory, and what else has been "
                     "written by then depends on the order");
}

/// Whether this is a local such as `size_t last = n - 1`.
bool mayHaveWrapped(const Symbol &S, const LoopNest &Nest) {
  const VarDecl *Var = S.Where.Steps.empty() ? S.Where.Declared : nullptr;
  if (!Var || !Var->hasLocalStorage() || !S.Type->isUnsignedIntegerType())
    return false;
  bool Subtracts = !isa<ParmVarDecl>(Var) && !Var->hasInit();
  forEachStmt(Var->getInit(), [&](const Stmt *Part) {
    const auto *Binary = dyn_cast<BinaryOperator>(Part);
    Subtracts |= Binary && Binary->getOpcode() == BO_Sub;
  });
  return Subtracts ||
         llvm::is_contained(assignedIn(Nest.Where.Function->getBody()), Var);
}

class OrderChecker {
public:
  OrderChecker(const LoopNest &Nest, const Schedule &Order,
               Preconditions &Needs, Separations &Apart)
      : Nest(Nest), Order(Order), Depends(Nest, Needs), Apart(Apart) {}

  Terms Result;

  llvm::Error check(const PlacedAccess &First, const PlacedAccess &Second) {
    const Access &A = First.What;
    const Access &B = Second.What;
    const Relation Between = Nest.Aliases.relate(A.Where, B.Where);
    if (Between.Kind == Relation::MayOverlap ||
        Between.Kind == Relation::SameRows)
      Overlaps.push_back({&A, &B, Between});
    if (!Between.isOneArray() || (isCounter(A) && isCounter(B)))
      return llvm::Error::success();
    if (isCounter(A) || isCounter(B))
      return Nest.refuse((isCounter(A) ? B : A).Source,
                         "this uses a loop's counter outside that loop");
    const bool IsExact = commute(A, B) &&
                         A.Reduces->Hazard == Reduction::None &&
                         B.Reduces->Hazard == Reduction::None;
    if (IsExact ||
        !(Depends.mayBeSwapped(First, Second, Between.SharedSteps, Order) ||
          (&A != &B &&
           Depends.mayBeSwapped(Second, First, Between.SharedSteps, Order))))
      return llvm::Error::success();
    if (!commute(A, B))
      return refuseSwap(A.Writes ? A : B, A.Writes ? B : A);
    if (A.Reduces->Hazard == Reduction::Rounds)
      Result.Reassociated = &A;
    else if (!A.Reduces->NeverDecreases || !B.Reduces->NeverDecreases)
      Unsettled.push_back(&A);
    return llvm::Error::success();
  }

  void finish(llvm::ArrayRef<PlacedAccess> Accesses) {
    // Once a sum may wrap, every update of it may meet the wrapped value.
    for (const PlacedAccess &Each : Accesses)
      if (Each.What.Reduces &&
          Each.What.Reduces->Hazard == Reduction::Overflows &&
          llvm::any_of(Unsettled, [&](const Access *Sum) {
            return commute(*Sum, Each.What);
          }))
        Result.MustWrap.push_back(&Each.What);
    for (const auto &[A, B, Between] : Overlaps)
      if (Between.Kind == Relation::SameRows
              ? !Apart.separateRows(A->Where, B->Where)
              : !Apart.separate(Between.First, Between.Second))
        Result.Untestable = {A, B};
  }

private:
  llvm::Error refuseSwap(const Access &Write, const Access &Other) const {
    const std::string Written = quoted(Write, Nest);
    if (Other.Writes)
      return Nest.refuse(
          Write.Source,
          "different iterations may write the same element through " + Written +
              ", and would do so in another order");
    return Nest.refuse(Other.Source,
                       quoted(Other, Nest) +
                           " may read what another iteration writes through " +
                           Written + ", and the two would change places");
  }

  const LoopNest &Nest;
  const Schedule &Order;
  Dependences Depends;
  Separations &Apart;
  std::vector<const Access *> Unsettled;
  std::vector<std::tuple<const Access *, const Access *, Relation>> Overlaps;
};

} // namespace

std::string quoted(const Access &A, const LoopNest &Nest) {
  const SourceManager &SM = Nest.AST.getSourceManager();
  const Stmt *Source = A.Source;
  llvm::StringRef Text = Lexer::getSourceText(
      CharSourceRange::getTokenRange(Source->getSourceRange()), SM,
      Nest.AST.getLangOpts());
  if (Text.empty())
    Text = Lexer::getSourceText(SM.getExpansionRange(Source->getSourceRange()),
                                SM, Nest.AST.getLangOpts());
  return ("'" + Text.take_until(isVerticalWhitespace) + "'").str();
}

llvm::Error checkMovable(const LoopNest &Nest, Preconditions &Needs) {
  size_t Accesses = 0;
  for (const Node &N : Nest.nodes()) {
    if (!N.Does.Obstacles.empty())
      return llvm::make_error<Refusal>(N.Does.Obstacles.front());
    Accesses += llvm::count_if(
        N.Does.Accesses, [](const Access &A) { return A.Where.varies(); });
  }
  if (Accesses > MaxAccesses)
    return Nest.refuse(Nest.root().Source, "the loops have more than " +
                                               llvm::Twine(MaxAccesses) +
                                               " array accesses");
  for (const Node &N : Nest.nodes())
    for (const Failure &F : N.Does.Failures)
      if (!Needs.exclude(F))
        return Nest.refuse(
            F.Source, "this may throw, abort or go out of range, and which "
                      "iterations have run by then depends on their order");
  if (llvm::Error Refused = checkAppends(Nest))
    return Refused;
  return keepFinalCounters(Nest, Needs);
}

llvm::Expected<Terms> checkOrder(const LoopNest &Nest, const Schedule &Order,
                                 llvm::ArrayRef<PlacedAccess> Accesses,
                                 Preconditions &Needs, Separations &Apart) {
  OrderChecker Checker(Nest, Order, Needs, Apart);
  for (const auto [Index, First] : llvm::enumerate(Accesses))
    for (const PlacedAccess &Second : Accesses.drop_front(Index))
      if (First.What.Writes || Second.What.Writes)
        if (llvm::Error Refused = Checker.check(First, Second))
          return Refused;
  Checker.finish(Accesses);
  return Checker.Result;
}

bool needsRootToRun(const Node &Loop, const LoopNest &Nest) {
  const Node &Root = Nest.root();
  // `img->h` is safe where `img->w` has been read.
  const auto IsNewPlace = [&](const Place &Where) {
    const auto IsBeside = [&](const Place &Other) {
      return Where.prefix(Where.storageDepth()) ==
             Other.prefix(Other.storageDepth());
    };
    return Where.mayBeInvalid() &&
           llvm::none_of(Root.Does.Accesses, [&](const Access &A) {
             return !A.When.IsConditional && A.When.Loops.empty() &&
                    IsBeside(A.Where);
           });
  };
  const auto IsNewRisk = [&](const Symbol &S) {
    if (llvm::any_of(Root.Loop->Bounds, [&](const Polynomial &Bound) {
          return Bound.mentions(&S);
        }))
      return false;
    return S.Kind == Symbol::Stored ? mayHaveWrapped(S, Nest) : mayFault(S);
  };
  return Loop.Loop->MayRunAway || !Loop.Does.Failures.empty() ||
         llvm::any_of(Loop.Does.Accesses,
                      [&](const Access &A) {
                        return !llvm::is_contained(A.When.Loops, Loop.Loop) &&
                               IsNewPlace(A.Where);
                      }) ||
         llvm::any_of(Loop.Loop->Bounds, [&](const Polynomial &Bound) {
           return Bound.anySymbol(IsNewRisk);
         });
}

} // namespace tma::analysis

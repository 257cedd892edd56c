// Where tests of one value against constants lead to constants, the value can
// find its own way: by counting the thresholds that it passes, or as an index.
#include "rules/analysis/selects/Chooser.h"
#include "rules/analysis/selects/Hazards.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::selects {
namespace {

constexpr size_t MinTests = 2;
constexpr int64_t MaxEntries = 256;
constexpr size_t TableColumns = 64;

/// `Subject Op Bound`, whichever way round it is written.
struct Comparison {
  const Expr *Subject;
  BinaryOperatorKind Op;
  const Expr *Bound;
};

std::optional<Comparison> comparisonOf(const Expr *E, const ASTContext &AST) {
  const auto *Test = dyn_cast<BinaryOperator>(unhinted(E));
  if (!Test || !(Test->isRelationalOp() || Test->isEqualityOp()) ||
      Test->getExprLoc().isMacroID())
    return std::nullopt;
  if (Test->getRHS()->isEvaluatable(AST))
    return Comparison{Test->getLHS(), Test->getOpcode(), Test->getRHS()};
  if (Test->getLHS()->isEvaluatable(AST))
    return Comparison{Test->getRHS(),
                      BinaryOperator::reverseComparisonOp(Test->getOpcode()),
                      Test->getLHS()};
  return std::nullopt;
}

/// Empty unless the condition is made of them alone.
std::vector<Comparison> comparisonsIn(const Expr *E, const ASTContext &AST) {
  if (const BinaryOperator *Logical = logicalOf(unhinted(E))) {
    std::vector<Comparison> Left = comparisonsIn(Logical->getLHS(), AST);
    const std::vector<Comparison> Right = comparisonsIn(Logical->getRHS(), AST);
    if (Left.empty() || Right.empty())
      return {};
    llvm::append_range(Left, Right);
    return Left;
  }
  const std::optional<Comparison> One = comparisonOf(E, AST);
  return One ? std::vector{*One} : std::vector<Comparison>();
}

bool holds(const Expr *E, int64_t Value, const ASTContext &AST) {
  if (const BinaryOperator *Logical = logicalOf(unhinted(E)))
    return holds(Logical->getLHS(), Value, AST) ==
                   (Logical->getOpcode() == BO_LAnd)
               ? holds(Logical->getRHS(), Value, AST)
               : Logical->getOpcode() == BO_LOr;
  const Comparison Test = *comparisonOf(E, AST);
  const int64_t Bound = *integerOf(Test.Bound, AST);
  return llvm::is_contained(Value < Bound    ? std::array{BO_LT, BO_LE, BO_NE}
                            : Value == Bound ? std::array{BO_LE, BO_GE, BO_EQ}
                                             : std::array{BO_GT, BO_GE, BO_NE},
                            Test.Op);
}

const Expr *lastOf(const CaseStmt *Case) {
  return Case->getRHS() ? Case->getRHS() : Case->getLHS();
}

const Node *leafFor(const Tree &T, int64_t Value, const ASTContext &AST) {
  if (!T || !T->Asks)
    return T.get();
  const auto Matches = [&](const CaseStmt *Case) {
    return integerOf(Case->getLHS(), AST) <= Value &&
           Value <= integerOf(lastOf(Case), AST);
  };
  const bool Holds = T->Asks->Cases.empty()
                         ? holds(T->Asks->Condition, Value, AST)
                         : llvm::any_of(T->Asks->Cases, Matches);
  return leafFor(Holds ? T->Then : T->Else, Value, AST);
}

void forEachTest(const Tree &T, llvm::function_ref<void(const Test &)> Visit) {
  if (!T || !T->Asks)
    return;
  Visit(*T->Asks);
  forEachTest(T->Then, Visit);
  forEachTest(T->Else, Visit);
}

/// Whether it can initialise a static table.
bool isTableEntry(const Expr *E, const ASTContext &AST) {
  return !E || (E->isPRValue() && E->isEvaluatable(AST) &&
                (AST.getLangOpts().CPlusPlus ? E->isCXX11ConstantExpr(AST)
                                             : usesIn(E).empty()));
}

/// Whether \p Next holds for every value for which \p First does.
bool implies(const Comparison &First, const Comparison &Next,
             const ASTContext &AST) {
  const auto Rises = [](const Comparison &C) {
    return C.Op == BO_LT || C.Op == BO_LE;
  };
  if (Rises(First) != Rises(Next) ||
      !ASTContext::hasSameType(First.Bound->getType(), Next.Bound->getType()))
    return false;
  const Expr *Low = (Rises(First) ? First : Next).Bound,
             *High = (Rises(First) ? Next : First).Bound;
  llvm::APFloat A(0.0), B(0.0);
  if (Low->EvaluateAsFloat(A, AST) && High->EvaluateAsFloat(B, AST))
    return A < B;
  return integerOf(Low, AST) && integerOf(Low, AST) < integerOf(High, AST);
}

} // namespace

const Expr *Chooser::subjectOf(const Expr *Condition) const {
  const std::vector<Comparison> All = comparisonsIn(Condition, AST);
  const auto IsFirst = [&](const Comparison &Each) {
    return isSame(Each.Subject, All.front().Subject);
  };
  return !All.empty() && llvm::all_of(All, IsFirst) &&
                 bare(All.front().Subject)->getType()->isScalarType() &&
                 Out.Text.spanOf(All.front().Subject->getSourceRange())
             ? All.front().Subject
             : nullptr;
}

std::optional<Chooser::Index> Chooser::rungOf(const Tree &Paths,
                                              const Key &By) {
  Index Rung;
  std::optional<Comparison> Previous;
  const Node *At = Paths.get();
  for (; At && At->Asks; At = At->Else.get()) {
    const std::optional<Comparison> Own =
        comparisonOf(At->Asks->Condition, AST);
    if (!Own || !BinaryOperator::isRelationalOp(Own->Op) ||
        !At->Asks->Cases.empty() || (At->Then && At->Then->Asks) ||
        (Previous && !implies(*Previous, *Own, AST)))
      return std::nullopt;
    Previous = Own;
    // A NaN fails every comparison, and so also the opposite one.
    const bool IsFloat = Own->Bound->getType()->isRealFloatingType();
    const StringRef Sign = BinaryOperator::getOpcodeStr(
        IsFloat ? Own->Op : BinaryOperator::negateComparisonOp(Own->Op));
    Rung.Number += (Rung.Number.empty() ? "" : " + ") +
                   std::string(IsFloat, '!') + "(" + By.Name + " " +
                   Sign.str() + " " + tight(Spec.verbatim(Own->Bound)) + ")";
    Rung.Leaves.push_back(At->Then.get());
  }
  Rung.Leaves.push_back(At);
  return Rung;
}

std::optional<Chooser::Index>
Chooser::offsetOf(const Tree &Paths, const Key &By, bool IsOtherZero) {
  const QualType Type = bare(By.Subject)->getType();
  const bool IsSigned = Type->isSignedIntegerOrEnumerationType();
  std::vector<const Expr *> Bounds;
  forEachTest(Paths, [&](const Test &Asks) {
    for (const CaseStmt *Case : Asks.Cases)
      llvm::append_values(Bounds, Case->getLHS(), lastOf(Case));
    if (Asks.Cases.empty())
      for (const Comparison &Each : comparisonsIn(Asks.Condition, AST))
        Bounds.push_back(Each.Bound);
  });
  int64_t Low = INT32_MAX, High = INT32_MIN;
  for (const Expr *Bound : Bounds) {
    const std::optional<int64_t> Number = integerOf(Bound, AST);
    // Compared as unsigned, a negative value would be a large one.
    if (!Number || !Type->isIntegralOrEnumerationType() ||
        *Number < (IsSigned ? -INT16_MAX : 0) || *Number >= INT32_MAX ||
        (IsSigned && Bound->getType()->isUnsignedIntegerOrEnumerationType()))
      return std::nullopt;
    Low = std::min(Low, *Number);
    High = std::max(High, *Number);
  }
  // One more entry serves all other values, so they must agree.
  const Node *Other = leafFor(Paths, High + 1, AST);
  if (Low > 0 && (Low <= 4 || leafFor(Paths, Low - 1, AST) != Other))
    Low = 0;
  if (High - Low >= MaxEntries ||
      ((IsSigned || Low > 0) && leafFor(Paths, Low - 1, AST) != Other))
    return std::nullopt;

  // A table for all the values of a byte needs no test of the index.
  const bool IsByte = IsOtherZero && !Other && Low >= 0 &&
                      High < (IsSigned ? 128 : 256) &&
                      AST.getTypeSize(Type) == 8;
  Index Offset;
  if (IsByte) {
    for (int64_t Value = 0; Value <= High; ++Value)
      Offset.Leaves.push_back(leafFor(Paths, Value, AST));
    return Index{Out.cast(AST.UnsignedCharTy, By.Name), Offset.Leaves, "256"};
  }
  for (int64_t Value = Low; Value <= High + 1; ++Value)
    Offset.Leaves.push_back(leafFor(Paths, Value, AST));
  const QualType Unsigned =
      AST.getTypeSize(Type) > 32 ? AST.UnsignedLongLongTy : AST.UnsignedIntTy;
  const std::string Shifted =
      Out.cast(Unsigned, By.Name) +
      (Low == 0 ? ""
                : (Low > 0 ? " - " : " + ") + std::to_string(std::abs(Low)));
  const std::string Last = std::to_string(High + 1 - Low);
  std::string &Row = Offsets[Shifted + " " + Last];
  if (Row.empty()) {
    const std::string Name = Out.constant("offset", Unsigned, Shifted);
    Row = Out.constant("row", Unsigned,
                       Name + " < " + Last + " ? " + Name + " : " + Last);
  }
  Offset.Number = Row;
  return Offset;
}

std::optional<std::string> Chooser::lookUp(const Tree &Paths,
                                           const Values &Wanted) {
  const std::vector<const Node *> Leaves = leavesOf(Paths);
  if (!Paths->Asks || !Wanted.Type->isScalarType() ||
      Wanted.areAllSame(Paths) || !llvm::all_of(Leaves, [&](const Node *Leaf) {
        return isTableEntry(Wanted.Pick(*Leaf), AST);
      }))
    return std::nullopt;
  const Key By = Keys.lookup(Paths->Asks->Condition);
  size_t Tests = 0;
  bool HasOneKey = By.Subject;
  forEachTest(Paths, [&](const Test &Asks) {
    ++Tests;
    HasOneKey &= Keys.lookup(Asks.Condition).Name == By.Name;
  });
  if (!HasOneKey || Tests < MinTests)
    return std::nullopt;
  std::optional<Index> Found = rungOf(Paths, By);
  if (!Found)
    Found = offsetOf(Paths, By, Wanted.Otherwise == "0");
  if (!Found)
    return std::nullopt;

  std::string List, Line;
  bool Counts = Found->Size.empty() && Wanted.Type->isIntegerType() &&
                !Wanted.Type->isEnumeralType();
  for (const auto [Position, Leaf] : llvm::enumerate(Found->Leaves)) {
    const Expr *E = Wanted.Pick(Leaf ? *Leaf : *Leaves.front());
    const bool IsGap = !Leaf && Wanted.IsOtherwiseConstant;
    std::string Entry = IsGap ? Wanted.Otherwise : E ? Spec.verbatim(E) : "1";
    // Braces allow no conversion that changes a value.
    if (E && !IsGap && AST.getLangOpts().CPlusPlus &&
        !Wanted.Type->isPointerType() &&
        !ASTContext::hasSameUnqualifiedType(bare(E)->getType(), Wanted.Type) &&
        !(integerOf(E, AST) && integerOf(E, AST) == integerOf(bare(E), AST)))
      Entry = Out.cast(Wanted.Type, Entry, Wanted.Like);
    Counts &= Entry == std::to_string(Position);
    if (!Line.empty() && Line.size() + Entry.size() > TableColumns)
      List += std::exchange(Line, "") + "\n";
    Line += (Line.empty() ? "" : " ") + Entry + ",";
  }
  Line.pop_back();
  std::string Result = Found->Number;
  if (!Counts) {
    MadeTable = true;
    const std::string Table =
        Out.declare("table", [&](const std::string &Name) {
          return Out.staticConstant(Wanted.Type, Name + "[" + Found->Size + "]",
                                    Wanted.Like) +
                 " = {" +
                 (List.empty() ? Line : "\n" + Out.Text.indented(List + Line)) +
                 "};";
        });
    Result = Table + "[" + Result + "]";
  }
  if (Wanted.IsOtherwiseConstant || Wanted.Otherwise.empty())
    return Result;
  // What is there otherwise is a variable, which no table can hold.
  return Out.select(where(Paths),
                    Counts ? Out.cast(Wanted.Type, Result, Wanted.Like)
                           : Result,
                    Wanted.Otherwise, Wanted.Type);
}

} // namespace tma::selects

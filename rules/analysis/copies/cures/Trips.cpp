#include "rules/analysis/copies/cures/Trips.h"

#include "rules/analysis/copies/cures/Count.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using tma::arrays::bare;

namespace tma::copies {
namespace {

/// A loop that starts this near to zero is counted from there.
constexpr int64_t NearZero = 16;

std::string asSize(const std::string &Text) {
  return "static_cast<std::size_t>(" + Text + ")";
}

/// The container of which \p E is the begin(), the end() or the size().
const Expr *ownerOf(const Expr *E,
                    std::initializer_list<llvm::StringRef> Names) {
  const std::optional<Call> Made =
      Call::of(bare(E->IgnoreUnlessSpelledInSource()));
  if (!Made || !Made->is(Names))
    return nullptr;
  return Made->Object              ? Made->Object
         : Made->Arguments.empty() ? nullptr
                                   : Made->Arguments.front();
}

} // namespace

int64_t TripCounter::bytesOf(QualType Type) const {
  return Type.isNull() || Type->isIncompleteType()
             ? 0
             : AST.getTypeSizeInChars(Type).getQuantity();
}

std::optional<int64_t> TripCounter::valueOf(const Expr *E) const {
  Expr::EvalResult Value;
  return E->EvaluateAsInt(Value, AST) ? Value.Val.getInt().tryExtValue()
                                      : std::nullopt;
}

std::string TripCounter::textOf(const Expr *E) {
  const auto Text = C.regionOf(E);
  return Text ? Text->text().str() : "";
}
std::string TripCounter::operandOf(const Expr *E) {
  return arrays::isTight(E) ? textOf(E) : "(" + textOf(E) + ")";
}

std::optional<Factor> TripCounter::sizeOf(const Expr *Range) {
  Range = Range->IgnoreParenImpCasts();
  const QualType Type = Range->getType()->isPointerType()
                            ? Range->getType()->getPointeeType()
                            : Range->getType();
  if (const ConstantArrayType *Array = AST.getAsConstantArrayType(Type)) {
    const std::string Size =
        "std::size_t{" + llvm::utostr(Array->getZExtSize()) + "}";
    return Factor{.Plain = llvm::utostr(Array->getZExtSize()),
                  .Operand = Size,
                  .Bytes = bytesOf(Array->getElementType())};
  }
  const llvm::StringRef Name = libraryName(Type);
  const bool HasSize = (isContainer(Type) && Name != "forward_list") ||
                       Name == "span" || Name == "basic_string_view";
  if (!HasSize || isa<MaterializeTemporaryExpr>(Range) ||
      (!Range->isLValue() && !Range->getType()->isPointerType()) ||
      areAlike(Range, Target, AST))
    return std::nullopt;
  const std::string Access = accessTo(Range, C);
  return Factor{Access + "size()",
                Access + "size()",
                "!" + Access + "empty()",
                false,
                {Range},
                bytesOf(memberType(Type, "value_type"))};
}

std::optional<Factor> TripCounter::sizeOf(const Expr *Begin, const Expr *End) {
  const Expr *First = ownerOf(Begin, {"begin", "cbegin", "rbegin", "crbegin"});
  const Expr *Last = ownerOf(End, {"end", "cend", "rend", "crend"});
  return First && Last && areAlike(First, Last, AST) ? sizeOf(First)
                                                     : std::nullopt;
}

const Expr *TripCounter::resolved(const Expr *E) const {
  const VarDecl *Var = analysis::variableOf(E);
  const bool IsName =
      C.Facts.isDeclaredIn(Var, &Top) &&
      isa<DeclStmt>(C.Facts.statementOf(Var)) && Var->hasInit() &&
      !C.Facts.usesOf(*Var).Write &&
      (!Var->getType()->isIntegerType() ||
       AST.hasSameUnqualifiedType(
           Var->getType(), Var->getInit()->IgnoreImpCasts()->getType()) ||
       ownerOf(Var->getInit()->IgnoreParenCasts(), {"size", "length"}));
  return IsName ? Var->getInit() : E;
}

std::optional<Factor> TripCounter::distance(const Expr *Low, const Expr *High) {
  High = resolved(High)->IgnoreParenImpCasts();
  const QualType Type = High->getType();
  const std::optional<int64_t> First = Low ? valueOf(Low) : 0;
  if (!Type->isIntegralOrUnscopedEnumerationType())
    return std::nullopt;
  if (!First || *First < 0 || *First > NearZero) {
    Low = resolved(Low)->IgnoreParenImpCasts();
    const bool IsSigned = Type->isSignedIntegerType();
    if (!Low->getType()->isIntegerType() ||
        (!(First > 0) && Low->getType()->isSignedIntegerType() != IsSigned))
      return std::nullopt;
    const std::string Text =
        IsSigned && !(First > 0)
            ? asSize(textOf(High)) + " - " + asSize(textOf(Low))
            : asSize(operandOf(High) + " - " + operandOf(Low));
    return Factor{Text,
                  IsSigned && !(First > 0) ? "(" + Text + ")" : Text,
                  operandOf(High) + " > " + operandOf(Low),
                  true,
                  {Low, High}};
  }
  const Expr *Whole = High->IgnoreParenCasts();
  if (const auto *Less = dyn_cast<BinaryOperator>(Whole);
      Less && Less->getOpcode() == BO_Sub &&
      valueOf(Less->getRHS()).value_or(-1) >= 0 &&
      valueOf(Less->getRHS()) <= NearZero)
    Whole = Less->getLHS()->IgnoreParenCasts();
  if (const Expr *Owner = ownerOf(Whole, {"size", "length"}))
    return sizeOf(Owner);
  const std::optional<int64_t> Value = valueOf(High);
  const bool NeedsGuard = !(Value > 0) && !Type->isUnsignedIntegerType();
  const bool IsSize = AST.hasSameUnqualifiedType(Type, AST.getSizeType());
  return Factor{NeedsGuard ? asSize(textOf(High)) : textOf(High),
                IsSize ? operandOf(High) : asSize(textOf(High)),
                Value > 0 ? "" : operandOf(High) + " > 0",
                NeedsGuard,
                {High},
                Value > 0 ? SmallBytes / MaxExcess / *Value : 0};
}

int64_t TripCounter::stepOf(const Expr *Step, const VarDecl *Var) const {
  if (const auto *Both = dyn_cast<BinaryOperator>(Step);
      Both && Both->isCommaOp())
    return stepOf(Both->getLHS(), Var) + stepOf(Both->getRHS(), Var);
  Step = bare(Step);
  if (const auto *Unary = dyn_cast<UnaryOperator>(Step);
      Unary && Unary->isIncrementDecrementOp())
    return analysis::variableOf(Unary->getSubExpr()) != Var ? 0
           : Unary->isIncrementOp()                         ? 1
                                                            : -1;
  if (const auto *Add = dyn_cast<CompoundAssignOperator>(Step);
      Add && analysis::variableOf(Add->getLHS()) == Var)
    return valueOf(Add->getRHS()).value_or(0) *
           ((Add->getOpcode() == BO_AddAssign) -
            (Add->getOpcode() == BO_SubAssign));
  const std::optional<Call> Made = Call::of(Step);
  return Made && Made->is({"++"}) && Made->Object &&
         analysis::variableOf(Made->Object) == Var;
}

std::optional<Factor> TripCounter::tripsOf(const Stmt &Loop,
                                           const VarDecl *&Var, bool &Leaves) {
  const auto *For = dyn_cast<ForStmt>(&Loop);
  const auto *While = dyn_cast<WhileStmt>(&Loop);
  const Stmt *Body = analysis::bodyOf(&Loop);
  const Expr *Test = For ? For->getCond() : While ? While->getCond() : nullptr;
  // A `while` counts in its last statement.
  const auto *Next = For ? For->getInc()
                     : isa<CompoundStmt>(Body) && !Body->children().empty()
                         ? dyn_cast<Expr>(cast<CompoundStmt>(Body)->body_back())
                         : nullptr;
  if (!Test || !Next)
    return std::nullopt;
  for (const BinaryOperator *And;
       (And = dyn_cast<BinaryOperator>(Test = bare(Test))) &&
       And->getOpcode() == BO_LAnd;
       Test = And->getLHS())
    Leaves = true;
  const Expr *Start = nullptr;
  const auto *Compare = dyn_cast<BinaryOperator>(Test);
  const bool GoesOn = !For || !For->getInit();
  if (!GoesOn)
    std::tie(Var, Start) = analysis::counterOf(*For);
  else if (Compare && &Loop == &Top)
    Var = analysis::variableOf(Start = Compare->getLHS());
  if (!Var || !Start ||
      C.Facts.firstChange(C.Facts.effectsOf(Body, Next),
                          {Place::Variable, Var, Var->getType()}))
    return std::nullopt;
  const int64_t Step = stepOf(Next, Var);
  if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(Test))
    return Step == 1 ? sizeOf(Start, resolved(Rewritten->getRHS()))
                     : std::nullopt;
  if (const auto *Differs = dyn_cast<CXXOperatorCallExpr>(Test);
      Differs && Differs->getNumArgs() == 2)
    return Step == 1 ? sizeOf(Start, resolved(Differs->getArg(1)))
                     : std::nullopt;

  if (!Compare || !Compare->isComparisonOp() || Step == 0 ||
      !Var->getType()->isIntegerType())
    return std::nullopt;
  const Expr *Left = bare(Compare->getLHS());
  if (const auto *Ahead = dyn_cast<BinaryOperator>(Left);
      Ahead && Ahead->getOpcode() == BO_Add &&
      valueOf(Ahead->getRHS()).value_or(NearZero + 1) <= NearZero)
    Left = Ahead->getLHS();
  const BinaryOperatorKind Sign = Compare->getOpcode();
  const bool IsInclusive = Sign == (Step > 0 ? BO_LE : BO_GE);
  if (analysis::variableOf(Left) != Var ||
      !(IsInclusive || Sign == (Step > 0 ? BO_LT : BO_GT) ||
        (Sign == BO_NE && std::abs(Step) == 1)))
    return std::nullopt;
  // The counter may be narrower than its first value.
  if (!valueOf(Start) &&
      !AST.hasSameUnqualifiedType(Start->IgnoreImpCasts()->getType(),
                                  Var->getType()) &&
      !(Step < 0 &&
        distance(Compare->getRHS(), Start).value_or(Factor()).Bytes > 0))
    return std::nullopt;
  std::optional<Factor> Trips = Step > 0 ? distance(Start, Compare->getRHS())
                                         : distance(Compare->getRHS(), Start);
  if (Trips &&
      (std::abs(Step) > 1 ||
       (IsInclusive && valueOf(Step > 0 ? Start : Compare->getRHS()) != 1 &&
        (Step > 0 || Trips->Bytes == 0)))) {
    Trips->Plain =
        Trips->Operand +
        (std::abs(Step) > 1 ? " / " + llvm::itostr(std::abs(Step)) : "") +
        " + 1";
    Trips->Operand = "(" + Trips->Plain + ")";
  }
  if (Trips && GoesOn)
    llvm::erase(Trips->Sources, Start->IgnoreParenImpCasts());
  return Trips;
}

} // namespace tma::copies

#include "rules/analysis/selects/Speculator.h"

#include "rules/analysis/layout/Calls.h"
#include "rules/analysis/selects/Hazards.h"

#include "clang/Basic/SourceManager.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::selects {
namespace {

bool isChoice(const Stmt *S) {
  return (isa<ConditionalOperator>(S) || logicalOf(S)) &&
         cast<Expr>(S)->getExprLoc().isFileID();
}

bool isInMacroArgument(const Stmt *S, const SourceManager &SM) {
  return llvm::any_of(std::array{S->getBeginLoc(), S->getEndLoc()},
                      [&](SourceLocation Loc) {
                        return Loc.isMacroID() && SM.isMacroArgExpansion(Loc);
                      });
}

/// Whether its type may be another in another instantiation.
bool isGeneric(const Stmt *S) {
  const auto *E = dyn_cast<Expr>(S);
  return (E && E->getType()->isArithmeticType() &&
          E->getType()->getAs<SubstTemplateTypeParmType>()) ||
         llvm::any_of(operandsOf(S), isGeneric);
}

StringRef stemFor(const Expr *Condition) {
  const auto *Test = dyn_cast<BinaryOperator>(unhinted(Condition));
  switch (Test ? Test->getOpcode() : BO_Comma) {
  case BO_LT:
  case BO_LE:
    return "below";
  case BO_GT:
  case BO_GE:
    return "above";
  case BO_EQ:
    return "equals";
  case BO_NE:
    return "differs";
  default:
    return "holds";
  }
}

} // namespace

bool hasChoice(const Stmt *S) {
  return isChoice(S) || llvm::any_of(operandsOf(S), hasChoice);
}

bool Speculator::isPure(const Stmt *S) const {
  if (TakenOut.contains(S))
    return true;
  if (llvm::none_of(TakenOut,
                    [&](const Stmt *Step) { return Around.contains(S, Step); }))
    return Around.changesOf(S).empty();
  const auto *Call = dyn_cast<CallExpr>(S);
  return !updateOf(S) &&
         (!Call || isLibraryQuery(*Call) ||
          hazardOf(Call, AST).Kind != Hazard::Unknown) &&
         llvm::all_of(operandsOf(S), [&](auto *Part) { return isPure(Part); });
}

std::string Speculator::verbatim(const Stmt *S) {
  const auto *MadeUp = dyn_cast<IntegerLiteral>(S);
  return MadeUp && MadeUp->getLocation().isInvalid()
             ? std::to_string(MadeUp->getValue().getSExtValue())
             : rewritten(S, {});
}

std::string Speculator::rewritten(const Stmt *S, const Parts &New) {
  const std::optional<Span> Whole = Out.Text.spanOf(S->getSourceRange());
  if (!Whole)
    return Out.refuse(S, "this is in a macro");
  Touchups Changes = Always;
  for (const auto &[Part, Code] : New) {
    const std::optional<Span> Own = Out.Text.spanOf(Part->getSourceRange());
    if (Own && Code == Out.Text.code(*Own, Always))
      continue;
    // A macro may use its argument twice.
    if (!Own ||
        (Own != Whole && isInMacroArgument(Part, AST.getSourceManager())))
      return Out.refuse(S, "this is in a macro");
    std::erase_if(Changes, [&](const auto &Change) {
      return Own->Begin <= Change.first.Begin && Change.first.End <= Own->End;
    });
    Changes[*Own] = Code;
  }
  return Out.Text.code(*Whole, Changes);
}

std::string Speculator::harmless(const Expr *Operand, StringRef Otherwise,
                                 const Guard &When) {
  std::string Code = value(Operand, When);
  if (bare(Operand)->getType()->isEnumeralType())
    Code = Out.cast(AST.LongLongTy, Code);
  return Out.select(When, Code, Otherwise.str(), Operand->getType());
}

void Speculator::ask(const Expr *Condition, const Guard &When) {
  const bool IsPure = isPure(Condition);
  const Guard Value = truth(Condition, When);
  Names[Condition] = Out.flag(stemFor(Condition), Value);
  if (!IsPure || Around.changesOf(Condition).MayFail)
    Out.pin();
  if (When.empty())
    Known.learnFrom(*Condition);
}

Guard Speculator::truth(const Expr *E, const Guard &When) {
  const Expr *Test = unhinted(E);
  const auto *Not = dyn_cast<UnaryOperator>(Test);
  if (Not && Not->getOpcode() == UO_LNot &&
      (hasChoice(Test) || Test->getExprLoc().isMacroID()) &&
      Out.Text.spanOf(Not->getSubExpr()->getSourceRange()))
    return negated(truth(Not->getSubExpr(), When));
  const BinaryOperator *Logical = logicalOf(Test);
  if (!Logical || !isChoice(Logical)) {
    if (!Out.Text.spanOf(Test->getSourceRange()))
      Test = E;
    const std::string Code = value(
        Test->isGLValue() || Test->getType()->isArrayType() ? E : Test, When);
    const auto *Conversion = dyn_cast<CXXMemberCallExpr>(Test);
    if (Conversion && isa<CXXConversionDecl>(Conversion->getMethodDecl()))
      return Out.cast(AST.BoolTy, Code);
    return Test->isKnownToHaveBooleanValue() || Test->getType()->isBooleanType()
               ? Code
               : tight(Code) + " != 0";
  }
  // Each has a name, so that neither order nor precedence can change.
  const auto Name = [&](const Expr *Operand, const Guard &Under) {
    const Expr *Inner = unhinted(Operand);
    if (logicalOf(Inner) && isChoice(Inner))
      return truth(Operand, Under);
    ask(Operand, Under);
    return Names[Operand];
  };
  const Guard Left = Name(Logical->getLHS(), When);
  const bool IsAnd = Logical->getOpcode() == BO_LAnd;
  const Guard Right =
      Name(Logical->getRHS(), both(When, IsAnd ? Left : negated(Left)));
  return IsAnd ? both(Left, Right) : either(Left, Right);
}

std::string Speculator::choice(const ConditionalOperator &E, const Guard &When,
                               bool Reads) {
  const auto Arm = [&](const Expr *Operand, const Guard &Under) {
    return Reads ? readable(Operand, Under) : value(Operand, Under);
  };
  if (!isChoice(&E)) {
    // One in a macro can stay if its parts can.
    return rewritten(&E, {{E.getCond(), value(E.getCond(), When)},
                          {E.getTrueExpr(), Arm(E.getTrueExpr(), When)},
                          {E.getFalseExpr(), Arm(E.getFalseExpr(), When)}});
  }
  if (!isPlain(E.getType(), AST) || (E.isGLValue() && !Reads))
    return Out.refuse(&E, "this chooses between objects, not values");
  ask(E.getCond(), When);
  const Guard Holds = Names[E.getCond()];
  std::array Codes{Arm(E.getTrueExpr(), both(When, Holds)),
                   Arm(E.getFalseExpr(), both(When, negated(Holds)))};
  if (E.getType()->isScalarType())
    return Out.select(Holds, Codes[0], Codes[1], E.getType());
  for (std::string &Code : Codes)
    Code = "&" + (E.isLValue() ? tight(Code)
                               : Out.constant("option", E.getType(), Code));
  return "(*" +
         Out.select(Holds, Codes[0], Codes[1],
                    AST.getPointerType(E.getType().withConst())) +
         ")";
}

std::string Speculator::wrapping(const Expr *E, QualType Unsigned,
                                 const Guard &When) {
  const Expr *Inner = unwrapped(E);
  const auto *Binary = dyn_cast<BinaryOperator>(Inner);
  if (isa<IntegerLiteral>(Inner))
    return verbatim(E);
  if (!Binary || Binary->getExprLoc().isMacroID() ||
      Inner->isEvaluatable(AST) ||
      !(Binary->isAdditiveOp() || Binary->getOpcode() == BO_Mul) ||
      !Binary->getLHS()->getType()->isIntegerType())
    return Out.cast(Unsigned, value(E, When));
  ++Work;
  return rewritten(
      E, {{Binary->getLHS(), wrapping(Binary->getLHS(), Unsigned, When)},
          {Binary->getRHS(), wrapping(Binary->getRHS(), Unsigned, When)}});
}

std::string Speculator::argument(const Expr *E, const Guard &When) {
  const CXXRecordDecl *Class = E->getType()->getAsCXXRecordDecl();
  if (!E->isGLValue() || E->getType()->isFunctionType())
    return value(E, When);
  if (Class && Class->isEmpty() && Known.exists(E))
    return verbatim(E);
  return readable(E, When);
}

/// What a choice evaluates moves ahead of the statement that it is in.
bool Speculator::mayGoFirst(const Stmt *Operand, const Expr *Of) const {
  if (!isa<CallExpr, CXXConstructExpr, BinaryOperator, CXXBindTemporaryExpr>(
          Of) &&
      hazardOf(Of, AST).Kind == Hazard::Unknown)
    return false;
  const std::optional<Update> Change = updateOf(Of);
  if (Change && Change->Value == Operand && isPure(Change->Target))
    return true;
  return llvm::all_of(operandsOf(Of), [&](const Stmt *Other) {
    return Other == Operand || (isPure(Operand) && isPure(Other) &&
                                !Around.changesOf(Other).MayFail);
  });
}

std::string Speculator::operation(const Expr *E, const Guard &When) {
  const Hazard Risk = When.empty() ? Hazard() : hazardOf(E, AST);
  const auto *Binary = dyn_cast<BinaryOperator>(E);
  const auto *Call = dyn_cast<CallExpr>(E);
  if (Risk.Kind == Hazard::Unknown)
    return Out.refuse(E,
                      "this cannot be shown to be harmless on the other way");
  if (!When.empty()) {
    Work +=
        Risk.Harmless == "1" ? DivisionWork : isa<BinaryOperator, CallExpr>(E);
    ComputesFloats |= E->getType()->isRealFloatingType();
  }
  // In a template, a cast would name the type of one instantiation.
  const bool IsGeneric =
      Risk.Kind == Hazard::Overflow && Out.isInTemplate() && isGeneric(E);
  if (Risk.Kind == Hazard::Overflow && !IsGeneric) {
    const QualType Unsigned =
        AST.getCorrespondingUnsignedType(E->getType().getCanonicalType());
    if (E->getExprLoc().isMacroID())
      return Out.refuse(E, "this is in a macro, and may overflow");
    std::string Code;
    if (!Binary)
      Code = "-" + Out.cast(Unsigned,
                            value(cast<UnaryOperator>(E)->getSubExpr(), When));
    else if (Binary->isShiftOp())
      Code = Out.cast(Unsigned, value(Binary->getLHS(), When)) + " << " +
             (Risk.Operand ? harmless(Risk.Operand, "0", When)
                           : tight(value(Binary->getRHS(), When)));
    else
      Code = wrapping(E, Unsigned, When);
    return Out.cast(E->getType(), Code);
  }

  Parts New;
  const Expr *Object = Call ? objectOf(*Call) : nullptr;
  const bool IsQuery = Call && isLibraryQuery(*Call) && !selectionOf(*Call);
  if (Object && !When.empty() && !isa<CXXOperatorCallExpr>(Call) &&
      Object->getType()->isPointerType()) {
    if (!IsQuery || !(isa<CXXThisExpr>(bare(Object)) ||
                      Known.holds(Facts::Dereferenced, Object)))
      return Out.refuse(E,
                        "this reads an object that the other way leaves alone");
    return verbatim(E);
  }
  llvm::SmallVector<const Stmt *> Operands = operandsOf(E);

  if (Call) {
    Operands.assign(argumentsOf(*Call).begin(), argumentsOf(*Call).end());
    if (Object || When.empty())
      Operands.push_back(Object ? Object : Call->getCallee());
  }
  for (const Stmt *Each : Operands) {
    const auto *Operand = dyn_cast<Expr>(Each);
    if (!Operand || (When.empty() && !hasChoice(Operand)) ||
        isa<CXXThisExpr>(bare(Operand)) ||
        isa<CXXDefaultInitExpr, ImplicitValueInitExpr>(Operand))
      continue;
    if (When.empty() && !mayGoFirst(Operand, E))
      return Out.refuse(E, "the order of the effects in this would change");
    std::string Code;
    if (Operand == Risk.Operand || IsGeneric)
      Code = harmless(Operand, Risk.Harmless, When);
    else if (Risk.Kind == Hazard::Unrelated && Operand == Binary->getLHS())
      Code = harmless(Operand, value(Binary->getRHS(), When), When);
    else if (Operand == Object && IsQuery && !When.empty())
      Code = Known.exists(Object)
                 ? verbatim(Object)
                 : Out.refuse(Object, "this may not be there on the other way");
    else if (isa<CallExpr, CXXConstructExpr>(E) && !When.empty())
      Code = argument(Operand, When);
    else
      Code = value(Operand, When);
    const bool IsNew =
        Code.starts_with('*') && !Out.Obstacle && Code != verbatim(Operand);
    New.emplace_back(Operand, IsNew && !isa<CastExpr, ParenExpr>(E) &&
                                      (Operand == Object || !Call)
                                  ? "(" + Code + ")"
                                  : Code);
  }
  return rewritten(E, New);
}

std::string Speculator::value(const Expr *E, const Guard &When) {
  if (Out.Obstacle)
    return "0";
  if (!When.empty() && !isPure(E))
    return Out.refuse(E, "this has effects that only one way may have");
  const bool IsKnown = E == bare(E) && Known.holds(Facts::Computed, E);
  if (((When.empty() || IsKnown) && !hasChoice(E)) ||
      (E->isPRValue() && E->isEvaluatable(AST)))
    return verbatim(E);
  if (TakenOut.contains(E))
    return E->isGLValue() ? value(updateOf(E)->Target, When)
                          : readable(updateOf(E)->Target, When);
  if (const Expr *Object = readBy(E); Object && Object->isGLValue())
    return rewritten(E, {{Object, readable(Object, When)}});
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E))
    return choice(*Choice, When, /*Reads=*/false);
  if (logicalOf(E) && isChoice(E)) {
    ask(E, When);
    return Names[E];
  }
  // An lvalue that is not read: its address is taken, or a part of it is used.
  if (E->isLValue() && E == bare(E) && !When.empty() &&
      (elementOf(E) || isa<MemberExpr>(E))) {
    const std::optional<std::string> Real = existing(E, When);
    return Real ? *Real
                : Out.refuse(E, "this may not be there on the other way");
  }
  return operation(E, When);
}

} // namespace tma::selects

// C's integers as mathematical ones. Signed arithmetic does not overflow in a
// defined program, so a signed value is exact. An unsigned value is kept modulo
// its width, which sums and products respect, and is made exact only where
// something compares, divides or widens it.
#include "rules/analysis/effects/Evaluator.h"

#include "clang/Lex/Lexer.h"

using namespace clang;

namespace tma::analysis {
namespace {

// Larger values are of no use as subscripts, and could overflow a Coefficient.
constexpr Coefficient MaxCoefficient = Coefficient{1} << 40;
constexpr size_t MaxTerms = 32;
constexpr size_t MaxCases = 32;

bool isTame(const Polynomial &Value) {
  const Polynomial Folded = Value.folded();
  return Value.terms().size() <= MaxTerms &&
         llvm::all_of(Folded.terms(), [](const auto &Term) {
           return Term.first.size() <= 8 && -MaxCoefficient <= Term.second &&
                  Term.second <= MaxCoefficient;
         });
}

bool isRingOperation(const Expr *E) {
  const auto *Binary = dyn_cast<BinaryOperator>(E);
  return Binary && (Binary->isAdditiveOp() || Binary->getOpcode() == BO_Mul);
}

bool addCases(Conjunction Conditions, std::vector<Conjunction> &Cases) {
  std::erase_if(Conditions, [](const Polynomial &Each) {
    return Each.asConstant().value_or(-1) >= 0;
  });
  for (Polynomial &Each : Conditions) {
    if (Each.asConstant())
      return true;
    for (const auto &[Product, Factor] : Each.terms()) {
      if (Product.size() != 1 || Product.front()->Kind != Symbol::Select)
        continue;
      const Symbol *Choice = Product.front();
      const Polynomial Whole = Each;
      const auto With = [&](const Polynomial &Test, const Polynomial &Result) {
        Conjunction Case = Conditions;
        const auto At = Case.begin() + (&Each - Conditions.data());
        *At = Whole.substitute(Choice, Result);
        Case.insert(At, Test);
        return addCases(std::move(Case), Cases);
      };
      return With(Choice->Operands[0], Choice->Operands[1]) &&
             With(negated(Choice->Operands[0]), Choice->Operands[2]);
    }
  }
  Cases.push_back(std::move(Conditions));
  return Cases.size() <= MaxCases;
}

} // namespace

std::optional<std::vector<Conjunction>> casesOf(const Conjunction &Conditions) {
  std::vector<Conjunction> Cases;
  if (!addCases(Conditions, Cases))
    return std::nullopt;
  return Cases;
}

std::optional<Polynomial> Evaluator::constant(const Expr *E) {
  Expr::EvalResult Result;
  if (!E->isPRValue() || !E->getType()->isIntegralOrEnumerationType() ||
      !E->EvaluateAsInt(Result, AST))
    return std::nullopt;
  const std::optional<int64_t> Number = Result.Val.getInt().tryExtValue();
  if (!Number || !isTame(*Number))
    return Symbols.apply(Symbol::Operator, {}, E->getType(),
                         llvm::toString(Result.Val.getInt(), 10));

  // A fix says `N` where the user did, so that it stays right when N changes.
  const Expr *Written = E->IgnoreParenImpCasts();
  const llvm::StringRef Text =
      Lexer::getSourceText(CharSourceRange::getTokenRange(E->getSourceRange()),
                           AST.getSourceManager(), AST.getLangOpts());
  const bool IsName = isValidAsciiIdentifier(Text);
  if (!IsName && isRingOperation(Written))
    return std::nullopt;
  const bool NamesLocal = llvm::any_of(usesIn(E), [&](const DeclRefExpr *Use) {
    return Bindings.contains(variableOf(Use));
  });
  if (!Callees.empty() || NamesLocal || Text.empty() ||
      E->getType()->isBooleanType() ||
      Text.find_first_not_of("0123456789-uUlL") == llvm::StringRef::npos)
    return Polynomial(*Number);
  const bool IsTight =
      IsName || !isa<BinaryOperator, ConditionalOperator>(E->IgnoreImpCasts());
  return Symbols.constant(
      IsTight ? Text.str() : ("(" + Text + ")").str(), *Number,
      Written->getType()->isIntegralOrEnumerationType() ? Written->getType()
                                                        : E->getType());
}

Polynomial Evaluator::modular(const Expr *E) {
  const std::optional<Polynomial> Number = evaluate(E).Integer;
  return Number ? *Number : Symbols.unknown();
}

Polynomial Evaluator::integer(const Expr *E) {
  return exact(modular(E), E->getType());
}

Polynomial Evaluator::exact(const Polynomial &Modular, QualType Type) {
  if (Type->isSignedIntegerOrEnumerationType() || Type->isBooleanType())
    return Modular;
  return Symbols.wrapped(Modular, Type);
}

Polynomial Evaluator::convert(const Polynomial &Modular, QualType From,
                              QualType To) {
  if (AST.getIntWidth(From) > 64 || AST.getIntWidth(To) > 64)
    return Symbols.unknown({Modular});
  if (To->isBooleanType())
    return nonZero(exact(Modular, From));
  const bool Widens = AST.getIntWidth(To) > AST.getIntWidth(From);
  if (Widens)
    return exact(Modular, From);
  if (To->isUnsignedIntegerOrEnumerationType() ||
      (From->isSignedIntegerOrEnumerationType() &&
       AST.getIntWidth(To) == AST.getIntWidth(From)))
    return Modular;
  return Symbols.wrapped(Modular, To);
}

Polynomial Evaluator::arithmetic(BinaryOperatorKind Op, const Polynomial &Left,
                                 const Polynomial &Right, QualType Type) {
  const std::optional<Coefficient> By = Right.folded().asConstant();
  const bool IsSmallShift = By && *By >= 0 && *By < 31;
  const auto Divide = [&](const Polynomial &Divisor) {
    return noted(Symbols.apply(
        Symbol::Quotient, {exact(Left, Type), exact(Divisor, Type)}, Type));
  };
  std::optional<Polynomial> Result;
  if (Op == BO_Add)
    Result = Left + Right;
  else if (Op == BO_Sub)
    Result = Left - Right;
  else if (Op == BO_Mul)
    Result = Left * Right;
  else if (Op == BO_Shl && IsSmallShift)
    Result = Left * (Coefficient{1} << *By);
  else if (Op == BO_Shr && IsSmallShift && Type->isUnsignedIntegerType())
    Result = Divide(Coefficient{1} << *By);
  else if (Op == BO_Div)
    Result = Divide(Right);
  else if (Op == BO_Rem)
    Result = noted(Symbols.apply(
        Symbol::Remainder, {exact(Left, Type), exact(Right, Type)}, Type));
  if (Result && isTame(*Result))
    return *Result;
  return noted(Symbols.apply(Symbol::Operator, {Left, Right}, Type,
                             BinaryOperator::getOpcodeStr(Op)));
}

Polynomial Evaluator::compare(BinaryOperatorKind Op, const Polynomial &Left,
                              const Polynomial &Right) {
  const Polynomial Excess = Left - Right;
  switch (Op) {
  case BO_GE:
    return Symbols.select(Excess, 1, 0);
  case BO_GT:
    return Symbols.select(Excess - 1, 1, 0);
  case BO_LE:
    return compare(BO_GE, Right, Left);
  case BO_LT:
    return compare(BO_GT, Right, Left);
  case BO_EQ:
    return Symbols.select(Excess, Symbols.select(-Excess, 1, 0), 0);
  default:
    return 1 - compare(BO_EQ, Left, Right);
  }
}

Polynomial Evaluator::nonZero(const Polynomial &Exact) {
  const auto IsTruth = [&](const Polynomial &P) {
    const Symbol *S = P.asSymbol();
    const std::optional<Range> Own = S ? Symbols.rangeOf(*S) : std::nullopt;
    return Own && Range{0, 1}.contains(*Own);
  };
  return IsTruth(Exact) || IsTruth(1 - Exact) ? Exact
                                              : compare(BO_NE, Exact, 0);
}

Polynomial Evaluator::condition(const Expr *E) {
  const std::optional<Polynomial> Number = evaluate(E).Integer;
  if (!Number)
    return Symbols.unknown();
  const Polynomial Truth = E->isKnownToHaveBooleanValue()
                               ? *Number
                               : nonZero(exact(*Number, E->getType()));
  const Symbol *S = Truth.asSymbol();
  if (S && S->Kind == Symbol::Select && S->Operands[1] == 1 &&
      S->Operands[2] == 0)
    return S->Operands[0];
  return Truth - 1;
}

} // namespace tma::analysis

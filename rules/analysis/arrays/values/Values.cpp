// From expressions to polynomials. An unsigned value is taken as the integer
// that it stands for modulo its range, until a comparison or a conversion would
// show the difference.
#include "rules/analysis/arrays/values/Values.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/Lex/Lexer.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::arrays {
namespace {

constexpr unsigned MaxDepth = 200;
constexpr size_t MaxTerms = 24;

/// The type of the same width and sign in another unit.
QualType counterpart(QualType Type, const ASTContext &From,
                     const ASTContext &To) {
  Type = Type.getNonReferenceType();
  if (!Type->isIntegralOrEnumerationType() || From.getIntWidth(Type) > 64)
    return To.LongTy;
  return Type->isBooleanType() ? To.BoolTy
                               : To.getIntTypeForBitwidth(
                                     From.getTypeSize(Type),
                                     Type->isSignedIntegerOrEnumerationType());
}

/// Whether large numbers in it could overflow a Coefficient.
bool isUnwieldy(const Polynomial &Value) {
  constexpr Coefficient Large = Coefficient{1} << 48;
  return Value.size() > MaxTerms ||
         llvm::any_of(Value.folded().terms(), [](const auto &Term) {
           return Term.first.size() > 4 || Term.second > Large ||
                  Term.second < -Large;
         });
}

} // namespace

bool mayBeNegative(const Polynomial &Value) {
  const Polynomial Folded = Value.folded();
  return llvm::any_of(Folded.terms(), [](const auto &Term) {
    return Term.second < 0 || llvm::any_of(
                                  Term.first,
                                  [](const Symbol *S) {
                                    return S->Type.isNull() ||
                                           S->Type->isSignedIntegerType();
                                  });
  });
}

std::string constantNameOf(const Expr *E, const ASTContext &AST) {
  if (const auto *Given = dyn_cast<SubstNonTypeTemplateParmExpr>(E))
    return Given->getParameter()->getNameAsString();
  const SourceManager &SM = AST.getSourceManager();
  SourceLocation Begin = E->getBeginLoc();
  SourceLocation End = E->getEndLoc();
  while (SM.isMacroArgExpansion(Begin) && SM.isMacroArgExpansion(End)) {
    Begin = SM.getImmediateSpellingLoc(Begin);
    End = SM.getImmediateSpellingLoc(End);
  }
  if (Begin.isMacroID() && SM.getFileID(Begin) == SM.getFileID(End) &&
      !SM.getSLocEntry(SM.getFileID(Begin))
           .getExpansion()
           .isFunctionMacroExpansion() &&
      SM.isAtStartOfImmediateMacroExpansion(Begin) &&
      SM.isAtEndOfImmediateMacroExpansion(
          End.getLocWithOffset(static_cast<int>(Lexer::MeasureTokenLength(
              SM.getSpellingLoc(End), SM, AST.getLangOpts())))))
    return Lexer::getImmediateMacroName(Begin, SM, AST.getLangOpts()).str();
  const auto *Name = dyn_cast<DeclRefExpr>(E);
  return Name ? Name->getDecl()->getNameAsString() : "";
}

Values::Values(const Program &Code, const ASTContext &AnyUnit)
    : Code(Code), Types(AnyUnit), Symbols(AnyUnit), Solve(Symbols, {}) {}

Polynomial Values::symbol(const std::string &Key, QualType Type, Opaque About) {
  const Symbol *&Known = SymbolsByKey[Key];
  if (!Known) {
    Known = Symbols.counter("", Type);
    Opaques[Known] = std::move(About);
  }
  return Polynomial::of(Known);
}

Polynomial Values::placeholder(const std::string &Key) {
  return symbol(Key, Types.UnsignedLongTy, {});
}

Polynomial Values::opaque(const Expr *E, const Frame &In, bool IsNatural) {
  Polynomial Value =
      symbol(tagOf(E) + tagOf(&In),
             counterpart(E->getType(), Code.contextOf(E), Types), {E, &In});
  if (IsNatural)
    Opaques[Value.asSymbol()].Axioms = {Value};
  return Value;
}

Polynomial Values::opaque(const Cell &C, const Reached &From) {
  const ValueDecl &D = C.Of->decl();
  const std::string Key = tagOf(C.Of) + (C.Within ? C.Within->Key : "") +
                          llvm::utostr(From.Kind) + tagOf(From.At) +
                          tagOf(From.In);
  const bool IsNew = !SymbolsByKey.contains(Key);
  const bool Iterates = From.Kind == Reached::Iterated;
  Polynomial Value =
      symbol(Key, counterpart(D.getType(), D.getASTContext(), Types),
             {Iterates ? bodyOf(From.At) : From.At, From.In, C.Of});
  if (IsNew && Iterates)
    Opaques[Value.asSymbol()].Axioms = progressOf(C, Value, From.At, *From.In);
  return Value;
}

Polynomial Values::exact(const Polynomial &Value, const Expr *E) {
  const QualType Type = counterpart(E->getType(), Code.contextOf(E), Types);
  return Type->isUnsignedIntegerType() && mayBeNegative(Value)
             ? Symbols.wrapped(Value, Type)
             : Value;
}

Polynomial Values::converted(const Polynomial &Value, const Expr *From,
                             const Expr *To) {
  const QualType Old = counterpart(From->getType(), Code.contextOf(To), Types);
  const QualType New = counterpart(To->getType(), Code.contextOf(To), Types);
  if (Symbols.isWide(Old) && Symbols.isWide(New))
    return Old->isSignedIntegerType() || mayBeNegative(Value) ||
                   Value.asConstant() || New->isUnsignedIntegerType()
               ? Value
               : Symbols.wrapped(Value, New);
  if (Types.getIntWidth(New) > Types.getIntWidth(Old))
    return exact(Value, From);
  return New == Old ? Value : Symbols.wrapped(Value, New);
}

Polynomial Values::arithmetic(const BinaryOperator &E, const Frame &In) {
  if (E.getOpcode() == BO_Assign || E.isCommaOp())
    return of(E.getRHS(), In);
  if (E.isAssignmentOp() || !E.getLHS()->getType()->isIntegerType())
    return opaque(&E, In);
  if (E.isComparisonOp() || E.isLogicalOp())
    return Symbols.select(condition(&E, true, In), 1, 0);
  const Polynomial Left = of(E.getLHS(), In);
  const Polynomial Right = of(E.getRHS(), In);
  const std::optional<Coefficient> Number = resolved(Right).asConstant();
  constexpr Coefficient MaxShift = 40;
  const bool IsShort = Number && *Number >= 0 && *Number < MaxShift;
  const auto Divided = [&](Symbol::SymbolKind Kind, const Polynomial &By) {
    return Symbols.apply(Kind, {exact(Left, &E), exact(By, &E)},
                         counterpart(E.getType(), Code.contextOf(&E), Types));
  };
  switch (E.getOpcode()) {
  case BO_Add:
    return Left + Right;
  case BO_Sub:
    return Left - Right;
  case BO_Mul:
    return Left * Right;
  case BO_Div:
    return Divided(Symbol::Quotient, Right);
  case BO_Rem:
    return Divided(Symbol::Remainder, Right);
  case BO_Shl:
    return IsShort ? Left * (Coefficient{1} << *Number) : opaque(&E, In);
  case BO_And: {
    // A mask that is not negative bounds the result.
    Polynomial Value = opaque(&E, In);
    Opaques[Value.asSymbol()].Axioms = {
        Symbols.select(Right, Value, 0),
        Symbols.select(Right, Right - Value, 0)};
    return Value;
  }
  default:
    return opaque(&E, In);
  }
}

Polynomial Values::ofCall(const Expr *E, const Call &Made, const Frame &In) {
  const auto Argument = [&](size_t Position) {
    return exact(of(Made.Arguments[Position], In), E);
  };
  const auto *Plain = dyn_cast<CallExpr>(E);
  if (const auto Picks = Plain ? selectionOf(*Plain) : std::nullopt) {
    const Polynomial Two =
        Symbols.apply(Picks == Selection::Min ? Symbol::Min : Symbol::Max,
                      {Argument(0), Argument(1)}, {});
    return Picks == Selection::Clamp
               ? Symbols.apply(Symbol::Min, {Two, Argument(2)}, {})
               : Two;
  }
  if (Made.is({"exchange", "move", "forward", "__builtin_expect"}))
    return of(Made.Arguments.front(), In);
  if (const Framed Result = resultOf(E, In); Result.E)
    return of(Result.E, *Result.In);
  // The same container gives the same size, until something changes it.
  const Expr *Container =
      Made.Object && Made.is({"size"}) ? bare(Made.Object) : nullptr;
  if (const Entity *Holder = Container ? Code.named(Container) : nullptr;
      Holder && isAutomatic(*Holder) &&
      !Holder->decl().getType()->isPointerType() &&
      (!Holder->decl().getType()->isReferenceType() ||
       Container->getType().isConstQualified())) {
    const Reached From = before({Holder}, E, In);
    return symbol("size" + tagOf(Holder) + tagOf(From.At) + tagOf(From.In),
                  Types.UnsignedLongTy, {From.At, From.In});
  }
  return opaque(E, In, Made.is({"rand", "random", "lrand48", "rand_r"}));
}

Polynomial Values::compute(const Expr *E, const Frame &In) {
  const ASTContext &AST = Code.contextOf(E);
  if (E->isValueDependent() || !E->getType()->isIntegralOrEnumerationType())
    return opaque(E, In);
  const std::string Name = constantNameOf(E, AST);
  const bool IsComposite = isa<BinaryOperator, ParenExpr, CastExpr>(E);
  if (Expr::EvalResult Known;
      (!Name.empty() || !IsComposite) && E->EvaluateAsInt(Known, AST)) {
    const std::optional<int64_t> Number = Known.Val.getInt().tryExtValue();
    if (!Number || isUnwieldy(*Number))
      return opaque(E, In);
    return Name.empty() ? *Number
                        : Symbols.constant(Name, *Number, Types.LongTy);
  }
  if (const auto *Cast = dyn_cast<CastExpr>(E)) {
    const Expr *From = Cast->getSubExpr();
    if (!From->getType()->isIntegralOrEnumerationType())
      return opaque(E, In);
    if (Cast->getCastKind() == CK_IntegralToBoolean)
      return Symbols.select(condition(From, true, In), 1, 0);
    return converted(of(From, In), From, E);
  }
  if (bare(E) != E) {
    const auto Parts = E->children();
    return of(Parts.empty() ? bare(E) : cast<Expr>(*Parts.begin()), In);
  }
  if (const auto *List = dyn_cast<InitListExpr>(E))
    return List->getNumInits() ? of(List->getInit(0), In) : 0;
  if (const VarDecl *Var = variableOf(E))
    return of(*Var, E, In);
  if (const Entity *Field = Code.named(E))
    return isa<FieldDecl>(Field->decl())
               ? fieldOf(objectOf(cast<MemberExpr>(E)->getBase(), In), *Field,
                         E, In)
               : of(cast<VarDecl>(Field->decl()), E, In);
  if (const auto *Binary = dyn_cast<BinaryOperator>(E))
    return arithmetic(*Binary, In);
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E))
    return Symbols.select(condition(Choice->getCond(), true, In),
                          of(Choice->getTrueExpr(), In),
                          of(Choice->getFalseExpr(), In));
  if (const auto *Unary = dyn_cast<UnaryOperator>(E)) {
    if (Unary->getOpcode() == UO_Minus)
      return -of(Unary->getSubExpr(), In);
    if (Unary->isIncrementDecrementOp())
      return of(Unary->getSubExpr(), In) + (Unary->isPostfix()       ? 0
                                            : Unary->isIncrementOp() ? 1
                                                                     : -1);
  }
  const std::optional<Call> Made = Call::of(E);
  return Made ? ofCall(E, *Made, In) : opaque(E, In);
}

Polynomial Values::constant(llvm::StringRef Name, const Expr *Value) {
  const Polynomial Number = resolved(of(Value, anyCallOf(nullptr)));
  return Number.asConstant()
             ? Symbols.constant(Name, *Number.asConstant(), Types.LongTy)
             : Number;
}

Polynomial Values::of(const Expr *E, const Frame &In) {
  if (const auto Known = KnownValues.find({E, &In}); Known != KnownValues.end())
    return Known->second;
  if (!Code.knows(E))
    return symbol(tagOf(E), Types.LongTy, {});
  const llvm::SaveAndRestore Deeper(Depth, Depth + 1);
  Polynomial Value = Depth > MaxDepth ? opaque(E, In) : compute(E, In);
  if (isUnwieldy(Value))
    Value = opaque(E, In);
  return KnownValues[{E, &In}] = Value;
}

Polynomial Values::of(const VarDecl &Var, const Stmt *At, const Frame &In) {
  const Cell C{&Code.entity(&Var)};
  const QualType Type = Var.getType();
  if (Type->isReferenceType() && !Type->getPointeeType().isConstQualified())
    return opaque(C, {Reached::Unsure, At, &In});
  if (Var.hasLocalStorage() || Var.isStaticLocal() || Var.getTLSKind() ||
      !isFinalAt(*C.Of, At))
    return valueOf(C, before(C, At, In));
  return symbol(tagOf(C.Of), counterpart(Type, Var.getASTContext(), Types),
                {.Of = C.Of, .IsFinal = true});
}

} // namespace tma::arrays

#include "rules/analysis/conditions/Term.h"

#include "clang/AST/ASTContext.h"

using namespace clang;

namespace tma::conditions {
namespace {

std::string nameOf(const void *Node) {
  return llvm::utohexstr(reinterpret_cast<uintptr_t>(Node));
}

std::string nameOf(QualType Type) {
  return nameOf(Type->getCanonicalTypeUnqualified().getTypePtr());
}

std::string nameOf(Number N) {
  return llvm::utohexstr(uint64_t(N >> 64)) + "." +
         llvm::utohexstr(uint64_t(N));
}

/// The operand of an expression that only hands it on; else null.
const Expr *sameValueAs(const Expr *E) {
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return llvm::is_contained({CK_NoOp, CK_LValueToRValue,
                               CK_ConstructorConversion,
                               CK_UserDefinedConversion},
                              Cast->getCastKind())
               ? Cast->getSubExpr()
               : nullptr;
  if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(E))
    return Rewritten->getSemanticForm();
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(E))
    return Default->getExpr();
  if (isa<ParenExpr, FullExpr, MaterializeTemporaryExpr, CXXBindTemporaryExpr,
          SubstNonTypeTemplateParmExpr>(E))
    return cast<Expr>(*E->child_begin());
  if (const auto *Made = dyn_cast<CXXConstructExpr>(E))
    return Made->getConstructor()->isCopyOrMoveConstructor() ? Made->getArg(0)
                                                             : nullptr;
  const auto Call = LibraryCall::of(E);
  const bool MakesView = Call && Call->is({"to"}) && isString(E->getType()) &&
                         isString(Call->Arguments[0]->getType());
  return MakesView || (Call && Call->is({"expect"})) ? Call->Arguments[0]
                                                     : nullptr;
}

/// Takes a constant off an index, unless the sum may wrap around.
std::pair<std::optional<Term>, Number> splitIndex(Term Index) {
  Index = Index.resolved();
  if (const std::optional<Number> Fixed = Index.constant())
    return {std::nullopt, *Fixed};
  const auto *Sum = Index.as<BinaryOperator>();
  if (Sum && Sum->getOpcode() == BO_Add &&
      (Sum->getType()->isSignedIntegerType() ||
       Index.context().getTypeSize(Sum->getType()) == 64))
    if (const std::optional<Number> Step = Index(Sum->getRHS()).constant()) {
      const auto [Rest, Fixed] = splitIndex(Index(Sum->getLHS()));
      return {Rest, Fixed + *Step};
    }
  return {Index, 0};
}

Element advanced(const Element &Start, Term By) {
  const auto [Rest, Fixed] = splitIndex(By);
  return Rest ? Element{Start.Base + "+" + Rest->key(), Start.Index + Fixed}
              : Start.plus(Fixed);
}

} // namespace

const ASTContext &Term::context() const { return In->AST; }

Term Term::resolved() const {
  if (const Expr *Inner = sameValueAs(E))
    return (*this)(Inner).resolved();
  if (const auto *Named = as<DeclRefExpr>())
    if (const auto Bound = In->Names.find(Named->getDecl());
        Bound != In->Names.end())
      return Bound->second.resolved();
  return *this;
}

std::optional<Number> Term::constant() const {
  if (E->isNullPointerConstant(const_cast<ASTContext &>(context()),
                               Expr::NPC_NeverValueDependent) ||
      (as<CastExpr>() && as<CastExpr>()->getCastKind() == CK_NullToPointer))
    return 0;
  if (Expr::EvalResult Result; type()->isIntegralOrEnumerationType() &&
                               context().getIntWidth(type()) <= 64 &&
                               E->EvaluateAsInt(Result, context())) {
    const llvm::APSInt &Value = Result.Val.getInt();
    return Value.isSigned() ? Number{Value.getSExtValue()}
                            : Number{Value.getZExtValue()};
  }
  const Term Value = resolved();
  if (Value.E != E)
    return Value.constant();
  if (const auto *Cast = as<CastExpr>();
      Cast && Cast->getCastKind() == CK_IntegralCast)
    if (const auto Before = (*this)(Cast->getSubExpr()).constant();
        Before && valuesOf(type(), context()).contains(*Before))
      return Before;
  if (const auto *Sum = as<BinaryOperator>();
      Sum && Sum->isAdditiveOp() && type()->isIntegerType())
    if (const auto Right = (*this)(Sum->getRHS()).constant())
      if (const auto Left = (*this)(Sum->getLHS()).constant())
        if (const Number Result =
                *Left + (Sum->getOpcode() == BO_Add ? *Right : -*Right);
            valuesOf(type(), context()).contains(Result))
          return Result;
  if (const auto Call = LibraryCall::of(E);
      Call && Call->is({"strlen", "size", "length"}))
    if (const auto Text = (*this)(Call->Arguments[0]).literal();
        Text &&
        (Call->is({"strlen"}) || isString(Call->Arguments[0]->getType())))
      return Text->size();
  return std::nullopt;
}

std::optional<llvm::StringRef> Term::literal() const {
  const Term T = resolved();
  if (const auto *Text = T.as<StringLiteral>())
    return Text->isOrdinary() && !Text->getString().contains('\0')
               ? std::optional(Text->getString())
               : std::nullopt;
  if (const auto *Cast = T.as<CastExpr>();
      Cast && (Cast->getCastKind() == CK_ArrayToPointerDecay ||
               (Cast->getCastKind() == CK_BitCast &&
                Cast->getType()->isVoidPointerType())))
    return T(Cast->getSubExpr()).literal();
  if (const auto *Made = T.as<CXXConstructExpr>();
      Made && isString(T.type()) && Made->getNumArgs() > 0 &&
      (Made->getNumArgs() == 1 || isa<CXXDefaultArgExpr>(Made->getArg(1))))
    return T(Made->getArg(0)).literal();
  if (const auto Call = LibraryCall::of(T.E); Call && Call->is({"sv"}))
    return T(Call->Arguments[0]).literal();
  const auto *Named = T.as<DeclRefExpr>();
  const auto *Var = Named ? dyn_cast<VarDecl>(Named->getDecl()) : nullptr;
  if (!Var || isa<ParmVarDecl>(Var) || Var->isWeak() ||
      !Var->getAnyInitializer() || !Var->getType().isConstant(context()) ||
      (Var->getType()->isRecordType() && !Var->isConstexpr()))
    return std::nullopt;
  // An array may have more or less than the text and its terminator.
  const Expr *Given = Var->getAnyInitializer();
  const auto *Array = context().getAsConstantArrayType(Var->getType());
  const auto Text = isa<DeclRefExpr>(Given->IgnoreParenCasts())
                        ? std::nullopt
                        : T(Given).literal();
  return Text && Array && Array->getZExtSize() != Text->size() + 1
             ? std::nullopt
             : Text;
}

Values Term::range() const {
  if (const std::optional<Number> Fixed = constant())
    return Values::only(*Fixed);
  const Term T = resolved();
  Values OfType = valuesOf(T.type(), context());
  const auto *Cast = T.as<CastExpr>();
  if (!Cast || Cast->getCastKind() != CK_IntegralCast)
    return OfType;
  const Values Before = T(Cast->getSubExpr()).range();
  return (Before & ~OfType).empty() ? Before : OfType;
}

std::string Term::key() const {
  const Term T = resolved();
  if (const std::optional<Number> Fixed = T.constant())
    return nameOf(*Fixed) + ":" + nameOf(T.type());
  if (const std::optional<Element> Place = Element::namedBy(T))
    return Place->key(T.type());
  if (T.as<CXXThisExpr>() && T.In->Object) {
    const Term Object = *T.In->Object;
    // A lambda's `this` is not the closure.
    if (!Object.type()->isRecordType() ||
        !Object.type()->getAsCXXRecordDecl()->isLambda())
      return (Object.type()->isPointerType() ? "" : "&") + Object.key();
  }

  std::string Key = "(" + llvm::utostr(T.E->getStmtClass()) + " ";
  if (const auto *Named = T.as<DeclRefExpr>()) {
    // What a lambda has captured may be an older copy.
    return nameOf(Named->getDecl()->getCanonicalDecl()) +
           (Named->refersToEnclosingVariableOrCapture() ? T.In->Key : "");
  }
  if (const auto *Member = T.as<MemberExpr>()) {
    std::string Whole = T(Member->getBase()).key();
    if (Member->isArrow())
      Whole = Whole.starts_with("&")
                  ? Whole.substr(1)
                  : Element::firstOf(T(Member->getBase()))
                        .key(Member->getBase()->getType()->getPointeeType());
    return Whole + "." + nameOf(Member->getMemberDecl()->getCanonicalDecl());
  }
  if (const auto *Binary = T.as<BinaryOperator>())
    Key += Binary->getOpcodeStr();
  else if (const auto *Unary = T.as<UnaryOperator>())
    Key += UnaryOperator::getOpcodeStr(Unary->getOpcode());
  else if (const auto *Cast = T.as<CastExpr>())
    Key = std::string("(") + Cast->getCastKindName();
  else if (const auto *Real = T.as<FloatingLiteral>())
    Key += llvm::toString(Real->getValue().bitcastToAPInt(), 16, false);
  else if (const auto *Made = T.as<CXXConstructExpr>())
    Key += nameOf(Made->getConstructor());
  else if (T.as<CXXThisExpr>())
    Key += T.In->Key;
  else if (!isa<CallExpr, ConditionalOperator>(T.E))
    Key += nameOf(T.E) + T.In->Key;
  Key += " " + nameOf(T.type());
  for (const Stmt *Child : T.E->children())
    if (const auto *Operand = dyn_cast_or_null<Expr>(Child))
      Key += " " + T(Operand).key();
  return Key + ")";
}

Element Element::firstOf(Term Start) {
  const Term T = Start.resolved();
  if (isString(T.type()) && !T.type()->isPointerType())
    return {"text " + T.key(), 0, T};
  if (const auto Call = LibraryCall::of(T.E);
      Call && Call->is({"c_str", "data"}) &&
      !Call->Arguments[0]->getType()->isPointerType() &&
      isOwningString(Call->Arguments[0]->getType()))
    return firstOf(T(Call->Arguments[0]));
  if (const auto *Cast = T.as<CastExpr>();
      Cast && Cast->getCastKind() == CK_ArrayToPointerDecay)
    return firstOf(T(Cast->getSubExpr()));
  // An index counts bytes on both sides of such a cast.
  if (const auto *Cast = T.as<CastExpr>();
      Cast && Cast->getCastKind() == CK_BitCast &&
      Cast->getType()->isVoidPointerType() &&
      Cast->getSubExpr()->getType()->getPointeeType()->isCharType())
    return firstOf(T(Cast->getSubExpr()));
  if (const auto *Sum = T.as<BinaryOperator>();
      Sum && Sum->getOpcode() == BO_Add &&
      Sum->getLHS()->getType()->isPointerType())
    return advanced(firstOf(T(Sum->getLHS())), T(Sum->getRHS()));
  if (const auto *Address = T.as<UnaryOperator>();
      Address && Address->getOpcode() == UO_AddrOf)
    if (const auto Place = namedBy(T(Address->getSubExpr()).resolved()))
      return {Place->Base, Place->Index};
  return {T.key()};
}

std::optional<Element> Element::namedBy(Term T) {
  if (const auto *Subscript = T.as<ArraySubscriptExpr>())
    return advanced(firstOf(T(Subscript->getBase())), T(Subscript->getIdx()));
  if (const auto *Star = T.as<UnaryOperator>();
      Star && Star->getOpcode() == UO_Deref)
    return firstOf(T(Star->getSubExpr()));
  const auto Call = LibraryCall::of(T.E);
  if (!Call || !Call->is({"[]", "front"}) ||
      Call->Arguments[0]->getType()->isPointerType())
    return std::nullopt;
  const Element First = firstOf(T(Call->Arguments[0]));
  return Call->is({"[]"}) ? advanced(First, T(Call->Arguments[1])) : First;
}

std::string Element::key(QualType As) const {
  return Base + "[" + nameOf(Index) + "]:" + nameOf(As);
}

Formula Element::exists() const {
  // A std::string has a terminator.
  return Owner && Index >= 0
             ? hasSize(*Owner, {Index + !isOwningString(Owner->type()), Huge})
             : Formula::fact("exists " + Base + "[" + nameOf(Index) + "]");
}

Formula hasSize(Term String, const Values &Sizes) {
  return {"size " + String.key(), Sizes, {0, INT64_MAX}};
}

Values valuesOf(QualType Type, const ASTContext &AST) {
  if (Type->isBooleanType())
    return {0, 1};
  if (!Type->isIntegralOrEnumerationType() || AST.getIntWidth(Type) > 64)
    return Values::all();
  const Number Count = Number{1} << AST.getIntWidth(Type);
  return Type->isSignedIntegerOrEnumerationType()
             ? Values(-Count / 2, Count / 2 - 1)
             : Values(0, Count - 1);
}

} // namespace tma::conditions

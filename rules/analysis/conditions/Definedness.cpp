// What must be so for an expression to be evaluated. Most of it cannot be
// proven outright, and is a fact with a name: that p[1] exists, that this
// division does not trap. The original program vouches for the facts of what it
// evaluates, and that is how a test comes to be safe in another place.
#include "rules/analysis/conditions/Meaning.h"

#include "rules/analysis/conditions/Effort.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/ASTContext.h"

using namespace clang;

namespace tma::conditions {
namespace {

Formula works(Term T) { return Formula::fact("works " + T.key()); }

bool isAlwaysSet(const VarDecl &Var) {
  return Var.hasInit() || isa<ParmVarDecl>(Var) || !Var.hasLocalStorage();
}

bool cannotFail(Term T, const BinaryOperator &Binary) {
  const Term Left = T(Binary.getLHS()), Right = T(Binary.getRHS());
  if (T.type()->isFloatingType() || Binary.isBitwiseOp() ||
      Binary.isComparisonOp() || Binary.isCommaOp())
    return true;
  if (!T.type()->isIntegerType() || !Left.type()->isIntegerType())
    return false;
  const Values A = Left.range(), B = Right.range();
  const bool Wraps = T.type()->isUnsignedIntegerType();
  if (Binary.isShiftOp())
    return B.first() >= 0 && B.last() < T.context().getIntWidth(T.type()) &&
           (Wraps || Binary.getOpcode() == BO_Shr);
  if (Binary.getOpcode() == BO_Div || Binary.getOpcode() == BO_Rem)
    return B.first() > 0;
  const auto Size = [](const Values &V) {
    return std::max(-V.first(), V.last());
  };
  return Wraps ||
         (std::max(Size(A), Size(B)) <= UINT32_MAX &&
          T.range().contains(Binary.isAdditiveOp() ? Size(A) + Size(B)
                                                   : Size(A) * Size(B)));
}

bool runsAtLeastOnce(const ForStmt &For, const ASTContext &AST) {
  const auto [Counter, Start] = analysis::counterOf(For);
  const auto *Test = dyn_cast_or_null<BinaryOperator>(For.getCond());
  Expr::EvalResult From, To;
  return Counter && Start && Test && Test->getOpcode() == BO_LT &&
         analysis::variableOf(Test->getLHS()) == Counter &&
         Start->EvaluateAsInt(From, AST) && From.Val.getInt().isNonNegative() &&
         Test->getRHS()->EvaluateAsInt(To, AST) &&
         llvm::APSInt::compareValues(From.Val.getInt(), To.Val.getInt()) < 0;
}

/// Lists the variables before a `->` up to the first choice; false after that.
bool findSureArrows(const Stmt *S, const ASTContext &AST,
                    std::vector<const VarDecl *> &Found) {
  const auto Search = [&](const Stmt *Part) {
    return findSureArrows(Part, AST, Found);
  };
  if (!S || isa<UnaryExprOrTypeTraitExpr>(S))
    return true;
  if (const auto *For = dyn_cast<ForStmt>(S))
    return Search(For->getInit()) && Search(For->getCond()) &&
           runsAtLeastOnce(*For, AST) && Search(For->getBody());
  const auto *Both = dyn_cast<BinaryOperator>(S);
  if (isa<IfStmt, WhileStmt, SwitchStmt, ConditionalOperator, ReturnStmt>(S) ||
      (Both && Both->isLogicalOp())) {
    if (!S->children().empty())
      Search(*S->child_begin());
    return false;
  }
  if (const auto *Member = dyn_cast<MemberExpr>(S); Member && Member->isArrow())
    Found.push_back(analysis::variableOf(Member->getBase()));
  return isa<Expr, DeclStmt, CompoundStmt>(S) &&
         llvm::all_of(S->children(), Search);
}

} // namespace

Formula objectsAreWhole() { return Formula::fact("whole objects"); }

Formula Interpreter::defined(Term T) {
  // An argument was evaluated by the caller.
  if (const auto *Named = T.as<DeclRefExpr>();
      Named && T.In->Names.contains(Named->getDecl()))
    return true;
  if (isa<UnaryExprOrTypeTraitExpr, ConstantExpr>(T.E) ||
      (T.E->isPRValue() && T.E->isIntegerConstantExpr(T.context())))
    return true;
  if (const auto *Binary = T.as<BinaryOperator>();
      Binary && Binary->isLogicalOp()) {
    const Formula Left = truth(T(Binary->getLHS()));
    return defined(T(Binary->getLHS())) &&
           ((Binary->getOpcode() == BO_LAnd ? !Left : Left) ||
            defined(T(Binary->getRHS())));
  }
  if (const auto *Choice = T.as<ConditionalOperator>())
    return defined(T(Choice->getCond())) &&
           choose(truth(T(Choice->getCond())),
                  defined(T(Choice->getTrueExpr())),
                  defined(T(Choice->getFalseExpr())));
  if (const auto *Default = T.as<CXXDefaultArgExpr>())
    return defined(T(Default->getExpr()));

  Formula All;
  if (const auto Call = LibraryCall::of(T.E)) {
    for (const Expr *Argument : Call->Arguments)
      All = All && defined(T(Argument));
    return All && needsOfLibrary(T, *Call);
  }
  // &a[i] may point past the end, so it must not vouch for the element.
  if (const auto *Address = T.as<UnaryOperator>();
      Address && Address->getOpcode() == UO_AddrOf)
    return works(T);
  for (const Stmt *Child : T.E->children())
    if (const auto *Operand = dyn_cast_or_null<Expr>(Child))
      All = All && defined(T(Operand));
  return All && ownNeeds(T);
}

Formula Interpreter::ownNeeds(Term T) {
  if (const auto *Named = T.as<DeclRefExpr>()) {
    const auto *Var = dyn_cast<VarDecl>(Named->getDecl());
    return !Var || isAlwaysSet(*Var) ? Formula() : works(T);
  }
  if (const auto *Member = T.as<MemberExpr>())
    return needsOfMember(T, *Member);
  if (const std::optional<Element> Place = Element::namedBy(T)) {
    const auto *Subscript = T.as<ArraySubscriptExpr>();
    const Expr *Base =
        Subscript ? Subscript->getBase()->IgnoreParenImpCasts() : nullptr;
    // Only a constant table is known to be set throughout.
    const auto *Array =
        Base && isa<DeclRefExpr>(Base) &&
                Base->getType().isConstant(T.context())
            ? T.context().getAsConstantArrayType(Base->getType())
            : nullptr;
    return Place->exists() ||
           (Array ? isAmong(T(Subscript->getIdx()),
                            {0, Number{Array->getZExtSize()} - 1})
                  : Formula(false));
  }
  if (const auto *Binary = T.as<BinaryOperator>())
    return cannotFail(T, *Binary) ? Formula() : works(T);
  if (const auto *Unary = T.as<UnaryOperator>())
    return Unary->getOpcode() == UO_Minus && T.type()->isSignedIntegerType()
               ? works(T)
               : Formula();
  if (const auto *Cast = T.as<CastExpr>())
    return llvm::is_contained({CK_FloatingToIntegral, CK_BaseToDerived,
                               CK_Dynamic, CK_BitCast, CK_LValueBitCast},
                              Cast->getCastKind()) &&
                   !T.type()->isVoidPointerType()
               ? works(T)
               : Formula();
  if (T.as<CallExpr>()) {
    const auto Defined = [&](Term Step) { return defined(Step); };
    if (const std::optional<Formula> Needs = inCall(T, Defined, Defined))
      return *Needs;
    return works(T) && needsOfOpaque(T);
  }
  if (const auto *Made = T.as<CXXConstructExpr>())
    return T.literal() || Made->getConstructor()->isCopyOrMoveConstructor()
               ? Formula()
               : works(T);
  return true;
}

/// A function with loops still vouches for the objects that it is sure to read.
Formula Interpreter::needsOfOpaque(Term T) {
  const auto &Call = *T.as<CallExpr>();
  const FunctionDecl *Callee = definitionCalledBy(Call);
  if (!Callee)
    return true;
  analysis::forEachStmt(Callee->getBody(), [&](const Stmt *S) {
    if (const auto *Member = dyn_cast<MemberExpr>(S))
      if (const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl()))
        Fields.emplace_back(Field, false);
  });
  std::vector<const VarDecl *> Followed;
  findSureArrows(Callee->getBody(), T.context(), Followed);
  const auto Assigned = analysis::assignedIn(Callee->getBody());
  Formula Needs;
  if (Call.getNumArgs() == Callee->getNumParams())
    for (const auto [Index, Parameter] : llvm::enumerate(Callee->parameters()))
      if (llvm::is_contained(Followed, Parameter) &&
          !llvm::is_contained(Assigned, Parameter))
        Needs = Needs && Element::firstOf(T(Call.getArg(Index))).exists();
  return Needs;
}

Formula Interpreter::needsOfMember(Term T, const MemberExpr &Member) {
  const Term Base = T(Member.getBase()->IgnoreParenBaseCasts()).resolved();
  const bool IsOwn = Base.as<CXXThisExpr>();
  Formula Exists =
      Member.isArrow() && !IsOwn ? Element::firstOf(Base).exists() : Formula();
  const auto *Field = dyn_cast<FieldDecl>(Member.getMemberDecl());
  if (!Field)
    return Exists;
  if (Field->getParent()->isUnion())
    return Exists && works(T);
  if (Field->hasInClassInitializer() ||
      isString(Field->getType().getNonReferenceType()))
    return Exists;
  Fields.emplace_back(Field,
                      (Member.isArrow() && !IsOwn) || Base.as<UnaryOperator>());
  return Exists && (works(T) || objectsAreWhole());
}

Formula Interpreter::needsOfLibrary(Term T, const LibraryCall &Call) {
  // The C library makes room for a plain char, too.
  if (Call.testsCharacter() || Call.is({"tolower", "toupper"}))
    return isAmong(T(Call.Arguments[0]), {INT8_MIN, UINT8_MAX});
  if (const std::optional<Comparison> Compared = comparisonOf(T, Call))
    return Compared->IsDefined;
  if (Call.is({"expect", "sv"}) || Call.Arguments.empty())
    return true;
  const Term Object = T(Call.Arguments[0]);
  if (Call.is({"strchr", "strlen"}) && Object.literal())
    return true;
  if (const std::optional<Element> Place = Element::namedBy(T))
    return Call.is({"front"}) && Place->Owner
               ? hasSize(*Place->Owner, {1, Huge})
               : Place->exists();
  const bool HasOnlyValues = llvm::none_of(Call.Arguments, [&](const Expr *E) {
    return E->getType()->isPointerType() && !T(E).literal();
  });
  const bool TakesAny =
      Object.type()->isRecordType()
          ? !Call.is({"back", "*", "->"})
          : T.type()->isFloatingType() || Call.is({"min", "max"});
  return HasOnlyValues && TakesAny ? Formula() : works(T);
}

} // namespace tma::conditions

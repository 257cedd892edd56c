// An assignment that only some paths make is made on all of them: of the old
// value, if the target is private or is written in any case; else to a dummy.
#include "rules/analysis/effects/Variables.h"
#include "rules/analysis/selects/Hazards.h"
#include "rules/analysis/selects/Straightener.h"

#include "clang/Basic/TargetInfo.h"

using namespace clang;

namespace tma::selects {
namespace {

using Use = Speculator::Use;

/// Whether the compiler may fuse it with the sum that it is added to.
bool isFusable(const Expr *Addend, const ASTContext &AST) {
  if (!Addend || !Addend->getType()->isRealFloatingType() ||
      !AST.getTargetInfo().hasFeature("fma") ||
      AST.getLangOpts().getDefaultFPContractMode() == LangOptions::FPM_Off)
    return false;
  if (const auto *Negation = dyn_cast<UnaryOperator>(bare(Addend)))
    return isFusable(Negation->getSubExpr(), AST);
  const auto *Product = dyn_cast<BinaryOperator>(Addend->IgnoreParenCasts());
  return Product && Product->getOpcode() == BO_Mul;
}

/// Whether it sets a variable that only the rest of its own block reads, as the
/// first step of a swap does. No other path can tell if that changes.
bool setsScratch(const Node &Leaf, const Surroundings &Around) {
  const VarDecl *Var = analysis::variableOf(Leaf.Target);
  const Stmt *Block = Around.parentOf(Leaf.Source),
             *Loop = Around.loopAround(Leaf.Source);
  const auto *For = dyn_cast_or_null<ForStmt>(Loop);
  if (!Var || !Loop || (For && !For->getCond()) || !isa<CompoundStmt>(Block) ||
      Around.hasGoto() || !Around.isPrivate(Var) ||
      analysis::countUses(Var, Leaf.Source) != 1)
    return false;
  std::vector<const DeclRefExpr *> Uses = analysis::usesIn(Loop);
  std::erase_if(Uses,
                [&](auto *Each) { return analysis::variableOf(Each) != Var; });
  return Uses.front() == bare(Leaf.Target) && !mayJumpIn(Block) &&
         llvm::all_of(
             Uses, [&](auto *Each) { return Around.contains(Block, Each); }) &&
         !analysis::Variables(Around.Function).isLiveAfter(Var, Loop);
}

} // namespace

bool Straightener::isAtHand(const Expr *Target) const {
  return Known.mayWrite(Target) &&
         (Known.mayRead(Target) ||
          (Spec.Declared.contains(rootOf(Target)) && Around.isPrivate(Target)));
}

std::string Straightener::valueOf(const Tree &Paths, Values Wanted) {
  if (!isPlain(Wanted.Type, AST))
    return Out.refuse(firstOf(Paths).Source, "no select can hold this type");
  if (Wanted.Type->isScalarType() ||
      (Wanted.Otherwise.empty() && Wanted.areAllSame(Paths)))
    return Choose.choose(Paths, Wanted);
  // Objects are chosen by their addresses.
  const QualType Type = Wanted.Type;
  const bool ReadsOnlyChosen =
      !Wanted.Otherwise.empty() || Choose.where(Paths).empty();
  Wanted.Type = AST.getPointerType(Type.withConst());
  Wanted.Otherwise = Wanted.Otherwise.empty() ? "" : "&" + Wanted.Otherwise;
  Wanted.Write = [&](const Expr *E, const Guard &When) {
    if (ReadsOnlyChosen && bare(E)->isLValue() && Known.exists(E) &&
        hasAddress(E) &&
        ASTContext::hasSameUnqualifiedType(bare(E)->getType(), Type))
      return addressOf(Spec.verbatim(bare(E)));
    const std::string Value = Spec.readable(E, When);
    return "&" + Out.declare("option", [&](const std::string &Name) {
      return Out.typed(Type, Name, Wanted.Like) + " = " + Value + ";";
    });
  };
  return "*" + tight(Choose.choose(Paths, Wanted));
}

/// The right side of `+=` and the like.
std::string Straightener::operandOf(const Tree &Paths, BinaryOperatorKind Op,
                                    bool MustBeNeutral) {
  const Node &First = firstOf(Paths);
  const QualType Changed = First.Target->getType();
  Values Wanted{valueIn, Changed->isRealFloatingType() ? Changed : AST.IntTy};
  for (const Node *Leaf : leavesOf(Paths))
    if (Leaf->Value)
      Wanted.Type = Leaf->Value->getType();
  if (Out.isInTemplate() &&
      ASTContext::hasSameUnqualifiedType(Wanted.Type, Changed))
    Wanted.Like = Spec.verbatim(First.Target);
  if (!MustBeNeutral)
    return valueOf(Paths, Wanted);

  const bool IsFloat = Wanted.Type->isRealFloatingType();
  if (Op == BO_RemAssign || IsFloat != Changed->isRealFloatingType() ||
      (Op == BO_ShlAssign && Changed->isSignedIntegerType() &&
       !AST.getLangOpts().CPlusPlus20))
    return Out.refuse(First.Source, "no operand makes this do nothing");
  Spec.Work += Op == BO_DivAssign ? DivisionWork : 1;
  Wanted.IsOtherwiseConstant = true;
  const bool IsDouble =
      Wanted.Type->isSpecificBuiltinType(BuiltinType::Double) &&
      !Out.isInTemplate();
  if (Op == BO_MulAssign || Op == BO_DivAssign)
    Wanted.Otherwise = "1";
  else if (Op == BO_AndAssign)
    Wanted.Otherwise = Out.cast(Wanted.Type, "-1", Wanted.Like);
  else if (Op == BO_AddAssign && IsFloat) // +0.0 would change a sum of -0.0.
    Wanted.Otherwise = IsDouble ? "-0.0" : "-0.0f";
  else
    Wanted.Otherwise = "0";

  // A load from a dummy needs no second select, if the dummy is neutral.
  const Expr *Loaded = First.Value ? bare(First.Value) : nullptr;
  if (Loaded && leavesOf(Paths).size() == 1 && Loaded->isLValue() &&
      (Known.exists(Loaded) || (elementOf(Loaded) && !wholeOf(Loaded))) &&
      hasAddress(Loaded) && !First.Value->isEvaluatable(AST) &&
      !Known.mayRead(Loaded) && !Around.isPrivate(Loaded) &&
      Op != BO_AndAssign && Loaded->getType()->isBuiltinType() &&
      Loaded->getType()->isRealFloatingType() == IsFloat)
    return Spec.slot(Loaded, Choose.where(Paths), Use::Read, Wanted.Otherwise);
  return valueOf(Paths, Wanted);
}

void Straightener::assignToEither(const Tree &Paths, BinaryOperatorKind Op) {
  const Node &First = firstOf(Paths);
  if (!Choose.where(Paths).empty()) {
    for (const bool IsFirst : {true, false}) {
      assign(grafted(Paths,
                     [&](const Tree &Leaf) {
                       return isSame(Leaf->Target, First.Target) == IsFirst
                                  ? Leaf
                                  : nullptr;
                     }),
             Op);
      Known.forget(Around.storeTo(First.Target));
    }
    return;
  }
  const QualType Type = First.Target->getType();
  const std::string Base = Choose.choose(
      Paths,
      {.Pick = [](const Node &Leaf) { return elementOf(Leaf.Target)->Base; },
       .Type = AST.getPointerType(Type),
       .Write =
           [&](const Expr *E, const Guard &When) {
             return When.empty() ? Spec.verbatim(E) : Spec.start(E, When);
           }});
  const std::string Index = Choose.choose(
      Paths, {[](const Node &Leaf) { return elementOf(Leaf.Target)->Index; },
              AST.getPointerDiffType()});
  const std::string Value =
      Op == BO_Assign
          ? valueOf(Paths, {valueIn, Type, Spec.verbatim(First.Target)})
          : operandOf(Paths, Op, /*MustBeNeutral=*/false);
  Out.add(tight(Base) + "[" + Index + "] " +
          BinaryOperator::getOpcodeStr(Op).str() + " " + Value + ";");
}

void Straightener::assign(const Tree &Paths, BinaryOperatorKind Op) {
  const std::vector<const Node *> Leaves = leavesOf(Paths);
  const Expr *Target = Leaves.front()->Target;
  const bool IsSum = Op == BO_AddAssign || Op == BO_SubAssign;
  const bool IsFused = IsSum && llvm::any_of(Leaves, [&](const Node *Leaf) {
                         return isFusable(Leaf->Value, AST);
                       });
  if (llvm::any_of(Leaves,
                   [&](auto *Leaf) { return !isSame(Leaf->Target, Target); })) {
    SplitsProduct |= IsFused;
    return assignToEither(Paths, Op);
  }
  const QualType Type = Target->getType();
  const Guard When = Choose.where(Paths);
  const bool IsScratch = Op == BO_Assign && Leaves.size() == 1 &&
                         setsScratch(*Leaves.front(), Around);
  if (IsScratch)
    Spec.Declared.insert(rootOf(Target));
  const bool IsDirect = When.empty() || isAtHand(Target);
  UsesDummy |= !IsDirect;
  const std::string Name = Spec.verbatim(Target);
  const std::string Place =
      IsDirect ? Spec.value(Target, "")
               : Spec.slot(Target, When,
                           Op == BO_Assign ? Use::Overwrite : Use::Update);
  const std::string Old = IsDirect && !IsScratch && !When.empty() ? Name : "";
  const std::string Sign = BinaryOperator::getOpcodeStr(Op).str();
  if (Op == BO_Assign)
    return Out.add(Place + " = " + valueOf(Paths, {valueIn, Type, Name, Old}) +
                   ";");

  Spec.ComputesFloats |= !When.empty() && Type->isRealFloatingType();
  const bool AreConstants =
      Type->isIntegerType() && llvm::all_of(Leaves, [&](const Node *Leaf) {
        return !Leaf->Value || integerOf(Leaf->Value, AST) > 0;
      });
  // A selected operand would part a product from its sum, or make a true
  // division of one by a constant.
  if ((IsFused ? Type->isRealFloatingType()
               : AreConstants && (Op == BO_DivAssign || Op == BO_RemAssign)) &&
      isAtHand(Target) && isPlain(Type, AST)) {
    const auto Result = [&](const Expr *E, const Guard &Under) {
      const std::string Code = Name + " " + Sign.front() + " " +
                               (E ? tight(Spec.value(E, Under)) : "1");
      return !E || ASTContext::hasSameUnqualifiedType(E->getType(), Type)
                 ? Code
                 : Out.cast(Type, Code, Name);
    };
    return Out.add(Place + " = " +
                   Choose.choose(Paths, {.Pick = valueIn,
                                         .Type = Type,
                                         .Otherwise = Old,
                                         .Write = Result}) +
                   ";");
  }
  SplitsProduct |=
      IsFused && (Leaves.size() > 1 || (IsDirect && !When.empty()));
  // A dummy starts at zero, to which anything may be added.
  const bool SuitsDummy =
      Type->isRealFloatingType() ||
      (AreConstants && Op != BO_ShlAssign && Op != BO_ShrAssign) ||
      (Type->isIntegerType() && llvm::all_of(Leaves, [&](const Node *Leaf) {
         return !Leaf->Value ||
                (Leaf->Value->getType()->isIntegerType() &&
                 llvm::is_contained(
                     {BO_AddAssign, BO_OrAssign, BO_XorAssign, BO_AndAssign},
                     Op));
       }));
  const std::string Operand =
      operandOf(Paths, Op, !When.empty() && (IsDirect || !SuitsDummy));
  Out.add(IsSum && Operand == "1" && !Type->isBooleanType()
              ? std::string(2, Sign.front()) + Place + ";"
              : Place + " " + Sign + " " + Operand + ";");
}

void Straightener::swap(const Tree &Paths) {
  const Node &Only = firstOf(Paths);
  const Guard When = Choose.where(Paths);
  const QualType Type = Only.Target->getType();
  const bool AreAtHand = Type->isScalarType() && isAtHand(Only.Target) &&
                         isAtHand(Only.Value) &&
                         !Around.affects(Around.storeTo(Only.Target),
                                         Only.Value, /*AddressOnly=*/true);
  UsesDummy |= !AreAtHand;
  std::array<std::string, 2> Places, Olds;
  for (const auto [Index, Object] :
       llvm::enumerate(std::array{Only.Target, Only.Value})) {
    if (!AreAtHand && !hasAddress(Object))
      Out.refuse(Object, "this has no address");
    const bool IsRead = Known.mayRead(Object);
    Places[Index] =
        AreAtHand
            ? Spec.verbatim(Object)
            : "*" + Out.constant(Index ? "to_second" : "to_first",
                                 AST.getPointerType(Type),
                                 addressOf(Spec.slot(Object, When,
                                                     IsRead ? Use::Overwrite
                                                            : Use::Update)));
    Olds[Index] = Out.constant(Index ? "second" : "first", Type,
                               IsRead ? Spec.verbatim(Object) : Places[Index]);
  }
  for (const size_t Index : {0, 1})
    Out.add(Places[Index] + " = " +
            (AreAtHand ? Out.select(When, Olds[1 - Index], Olds[Index], Type)
                       : Olds[1 - Index]) +
            ";");
}

} // namespace tma::selects

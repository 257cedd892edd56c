// The value of a variable or a field, from what last wrote it.
#include "rules/analysis/arrays/values/Values.h"

#include "rules/analysis/effects/Syntax.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::arrays {

Polynomial Values::fieldOf(const Object &Whole, const Entity &Field,
                           const Stmt *At, const Frame &In, bool After) {
  const Cell C{&Field, Whole};
  if (Field.decl().getType()->isReferenceType() ||
      cast<FieldDecl>(Field.decl()).isBitField())
    return opaque(C, {Reached::Unsure, At, &In});
  return valueOf(C, After ? after(C, At, In) : before(C, At, In));
}

std::optional<Polynomial>
Values::initial(const Cell &C, Framed Init,
                llvm::ArrayRef<const FieldDecl *> Path) {
  if (Path.empty())
    return of(Init.E, *Init.In);
  const Expr *E = bare(bare(Init.E)->IgnoreParenCasts());
  if (const auto *Literal = dyn_cast<CompoundLiteralExpr>(E))
    E = Literal->getInitializer();
  if (isa<InitListExpr, CXXParenListInitExpr>(E)) {
    for (const Stmt *Part : Code.childrenOf(E))
      if (Code.initializedBy(cast<Expr>(Part)) == &Code.entity(Path.front()))
        return initial(C, {cast<Expr>(Part), Init.In}, Path.drop_front());
    return std::nullopt;
  }
  const auto PartOf = [&](Object Whole, const Stmt *At, const Frame &In,
                          bool After) {
    for (const FieldDecl *Step : Path.drop_back()) {
      Whole.Key += tagOf(&Code.entity(Step));
      Whole.Path.push_back(Step);
    }
    return fieldOf(Whole, *C.Of, At, In, After);
  };
  if (const auto *Construct = dyn_cast<CXXConstructExpr>(E)) {
    if (const Frame *Callee = enter(E, *Init.In))
      return PartOf(thisOf(*Callee), Callee->Function->getBody(), *Callee,
                    true);
    const CXXConstructorDecl *Copy = Construct->getConstructor();
    if (!Copy->isDefaulted() || !Copy->isCopyOrMoveConstructor())
      return std::nullopt;
    return initial(C, {Construct->getArg(0), Init.In}, Path);
  }
  if (const Framed Result = resultOf(E, *Init.In); Result.E)
    return initial(C, Result, Path);
  if (E->isGLValue())
    return PartOf(objectOf(E, *Init.In), E, *Init.In, false);
  return std::nullopt;
}

Polynomial Values::written(const Cell &C, const Reached &From) {
  const Expr *Target = changesTo(*C.Of).Writes.lookup(From.At);
  const Frame &In = *From.In;
  const auto *Member = dyn_cast_or_null<MemberExpr>(Target);
  if (!Target ||
      (C.Within && objectOf(Member->getBase(), In).Key != C.Within->Key))
    return opaque(C, From);
  if (const std::optional<Call> Made = Call::of(From.At);
      Made && Made->is({"swap"}) && Made->Arguments.size() == 2)
    return of(Made->Arguments[bare(Made->Arguments[0]) == Target], In);
  const Expr *Assigned = assignmentTarget(From.At);
  if (!Assigned || Assigned->IgnoreParens() != Target)
    return opaque(C, From);
  const auto *Binary = dyn_cast<BinaryOperator>(From.At);
  if (Binary && Binary->getOpcode() == BO_Assign)
    return of(Binary->getRHS(), In);
  if (Code.contextOf(Target).isPromotableIntegerType(Target->getType()))
    return opaque(C, From);
  if (!Binary)
    return of(Target, In) +
           (cast<UnaryOperator>(From.At)->isIncrementOp() ? 1 : -1);
  const bool Adds = Binary->getOpcode() == BO_AddAssign;
  if ((!Adds && Binary->getOpcode() != BO_SubAssign) ||
      !Binary->getRHS()->getType()->isIntegerType())
    return opaque(C, From);
  return converted(of(Target, In) + of(Binary->getRHS(), In) * (Adds ? 1 : -1),
                   Binary->getRHS(), Target);
}

Polynomial Values::valueOf(const Cell &C, const Reached &From) {
  const llvm::SaveAndRestore Deeper(Depth, Depth + 1);
  if (constexpr unsigned MaxDepth = 200;
      Depth > MaxDepth || changesTo(*C.Of).isUnpredictable())
    return opaque(C, From);
  const Frame &In = *From.In;
  std::vector<const FieldDecl *> Path;
  Framed Init;
  if (C.Within) {
    Path = C.Within->Path;
    Path.push_back(cast<FieldDecl>(&C.Of->decl()));
  }
  const auto *If = dyn_cast_or_null<IfStmt>(From.At);
  const auto *Parameter = dyn_cast<ParmVarDecl>(&C.Of->decl());
  if (From.Kind == Reached::Written)
    return written(C, From);
  if (From.Kind == Reached::Born) {
    Init = {cast<Expr>(From.At), &In};
  } else if (From.Kind == Reached::Left && If && If->getCond() &&
             !hasLabel(If, Code)) {
    return Symbols.select(condition(If->getCond(), true, In),
                          valueOf(C, after(C, If->getThen(), In)),
                          valueOf(C, If->getElse()
                                         ? after(C, If->getElse(), In)
                                         : before(C, If->getThen(), In)));
  } else if (From.Kind != Reached::Entered) {
    return opaque(C, From);
  } else if (Parameter && In.Function &&
             llvm::is_contained(C.Of->Declarations,
                                In.Function->parameters().size() >
                                        Parameter->getFunctionScopeIndex()
                                    ? In.Function->getParamDecl(
                                          Parameter->getFunctionScopeIndex())
                                    : nullptr)) {
    Init = argumentFor(
        *In.Function->getParamDecl(Parameter->getFunctionScopeIndex()), In);
  } else if (C.Within && !C.Within->Birth.E && C.Within->Birth.In == &In) {
    for (const CXXCtorInitializer *Each :
         cast<CXXConstructorDecl>(In.Function)->inits())
      if (const FieldDecl *Field = Each->getAnyMember();
          Field ? &Code.entity(Field) == &Code.entity(Path.front())
                : Each->isDelegatingInitializer())
        return initial(C, {Each->getInit(), &In},
                       llvm::ArrayRef(Path).drop_front(Field ? 1 : 0))
            .value_or(opaque(C, From));
  } else if (In.Function && In.Function->isMain()) {
    if (C.Within && C.Within->Birth.In && !C.Within->Birth.In->Function)
      Init = C.Within->Birth;
    else if (!C.Within && !isAutomatic(*C.Of) && !C.Of->Initializers.empty())
      Init = {C.Of->Initializers.front(), &anyCallOf(nullptr)};
  }
  const std::optional<Polynomial> Value =
      Init.E ? initial(C, Init, Path) : std::nullopt;
  return Value ? *Value : opaque(C, From);
}

} // namespace tma::arrays

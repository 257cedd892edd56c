// Loads and stores: of private values, and of the memory that iterations share.
#include "rules/analysis/effects/Evaluator.h"

#include "rules/advice/Locations.h"

using namespace clang;

namespace tma::analysis {
namespace {

// Expressions, with those of callees, that one evaluation may look at.
constexpr unsigned MaxExpressions = 50'000;

bool mayAliasAnything(QualType Type) {
  if (const TagDecl *Tag = Type->getAsTagDecl();
      Tag && Tag->hasAttr<MayAliasAttr>())
    return true;
  const auto *Alias = Type->getAs<TypedefType>();
  // Vectors are taken to alias anything in any case.
  return Alias && !Type->isVectorType() &&
         (Alias->getDecl()->hasAttr<MayAliasAttr>() ||
          mayAliasAnything(Alias->desugar()));
}

} // namespace

bool Foresight::isWritten(const Place &Where) const {
  return llvm::any_of(Written,
                      [&](const Place &P) { return P.mayNestWith(Where); });
}

Evaluator::Evaluator(const FunctionDecl &Function, const Variables &Vars,
                     Foresight &Known, Vocabulary &Words)
    : Function(Function), AST(Function.getASTContext()), Vars(Vars),
      Known(Known), Words(Words), Symbols(Words.Symbols),
      Budget(MaxExpressions) {
  // In a lambda, `this` is that of the method around it.
  const auto *Method =
      dyn_cast_or_null<CXXMethodDecl>(Function.getNonClosureContext());
  if (Method && Method->isImplicitObjectMemberFunction())
    ThisObject = Place{Place::This}.indexed(
        Step::Pointee, Method->getFunctionObjectParameterType());
}

void Evaluator::obstacle(const llvm::Twine &Predicate) {
  Out->Obstacles.push_back(
      noteAt(Current->getSourceRange(), Predicate.str(), AST));
}

void Evaluator::noteRounding(BinaryOperatorKind Op, QualType Type) {
  if (BinaryOperator::isCompoundAssignmentOp(Op))
    Op = BinaryOperator::getOpForCompoundAssignment(Op);
  if (!Type->hasFloatingRepresentation())
    return;

  Out->MultipliesFloats |= Op == BO_Mul;
  Out->AddsFloats |= BinaryOperator::isAdditiveOp(Op) || Type->isComplexType();
}

void Evaluator::failIf(const Conjunction &Condition) {
  Out->Failures.push_back({Current, Now});
  llvm::append_range(Out->Failures.back().When.Domain, Condition);
}

Polynomial Evaluator::noted(Polynomial Atom) {
  if (const Symbol *S = Atom.asSymbol()) {
    const auto [Entry, IsNew] = Words.Origins.try_emplace(S);
    if (IsNew || (Entry->second.When.IsConditional && !Now.IsConditional))
      Entry->second.When = Now;
  }
  return Atom;
}

Place Evaluator::newPrivate(const void *Creator, QualType Type) {
  if (Type.isDestructedType() != QualType::DK_none)
    obstacle("this creates a '" + Type.getAsString(AST.getPrintingPolicy()) +
             "', whose destructor may have effects");
  Privates.push_back({Creator});
  return {.Root = Place::Private,
          .PrivateId = static_cast<unsigned>(Privates.size() - 1)};
}

Place Evaluator::temporary(const Expr *E, Value V) {
  const Place Where = newPrivate(E, E->getType());
  Values.set(Where, std::move(V));
  return Where;
}

Value Evaluator::unknownValue(QualType Type, std::vector<Polynomial> From) {
  if (Type->isIntegralOrEnumerationType())
    return {Symbols.unknown(std::move(From))};
  return {};
}

Value Evaluator::contents(const Place &Where, QualType Type) {
  if (Where.Root == Place::Private) {
    if (const std::optional<Place> Original = Values.originalOf(Where))
      return contents(*Original, Type);
    const Value *Stored = Values.find(Where);
    if (Stored && (Stored->Integer || !Type->isIntegralOrEnumerationType()))
      return *Stored;
    return unknownValue(Type);
  }
  if (Where.Root == Place::Unknown || Known.isWritten(Where)) {
    std::vector<Polynomial> Indices;
    Indices.reserve(Where.Steps.size());
    for (const Step &S : Where.Steps)
      Indices.push_back(S.Index);
    return unknownValue(Type, std::move(Indices));
  }
  if (Type->isIntegralOrEnumerationType())
    return {noted(Symbols.stored(Where))};
  if (Type->isPointerOrReferenceType())
    return Value::at(Where.indexed(Step::Pointee, Type->getPointeeType()));
  return {};
}

Place Evaluator::referent(const Place &Reference, QualType Type) {
  return Type->isReferenceType() ? contents(Reference, Type).Target : Reference;
}

void Evaluator::record(const Place &Where, QualType Type, bool Writes,
                       std::optional<Reduction> Reduces) {
  if (Type.isVolatileQualified() || Type->isAtomicType())
    obstacle("this is volatile or atomic, so its order is observable");
  if (Where.Root == Place::Private)
    return;
  if (mayAliasAnything(Type) || llvm::any_of(Where.Steps, [](const Step &S) {
        return mayAliasAnything(S.Type);
      }))
    obstacle("this has a type that may alias anything");
  if (Where.Root == Place::Unknown)
    obstacle("this goes through a pointer that changes within the loop, or "
             "that was cast");
  Out->Accesses.push_back({Where, Writes, Reduces, Current, Now});
  if (!Writes)
    return;
  Place Shape = Where;
  for (Step &S : Shape.Steps)
    S.Index = 0;
  if (llvm::none_of(Known.Written, [&](const Place &P) { return P == Shape; }))
    Known.Written.push_back(std::move(Shape));
}

Value Evaluator::load(const Place &Where, QualType Type) {
  record(Where, Type, /*Writes=*/false);
  return contents(Where, Type);
}

void Evaluator::store(const Place &Where, QualType Type, Value V) {
  record(Where, Type, /*Writes=*/true);
  if (Where.Root != Place::Private)
    return;
  const PrivateObject &Object = Privates[Where.PrivateId];
  if (Object.IsCounter)
    obstacle("this changes a loop's counter");
  if (Object.IsSnapshot)
    obstacle("this assigns to one of several objects");
  if (!Object.IsUnderConstruction)
    for (const Region *Active : Regions)
      Known.Changed.emplace(Active->Source, Object.Creator);
  Values.set(Where, std::move(V));
}

void Evaluator::copyObject(const Place &To, const Place &From, QualType Type) {
  record(From, Type, /*Writes=*/false);
  const Locals Before = Values;
  store(To, Type, {});
  if (To.Root != Place::Private)
    return;
  Values = Before;
  Values.copy(To, From);
}

} // namespace tma::analysis

#include "rules/analysis/selects/Chooser.h"

#include "rules/analysis/selects/Hazards.h"

using namespace clang;

namespace tma::selects {
namespace {

/// The type that its text has, before any conversion.
QualType ownTypeOf(const Expr *E, const ASTContext &AST) {
  const QualType Type = bare(E)->getType();
  return (Type->isArrayType()      ? AST.getArrayDecayedType(Type)
          : Type->isFunctionType() ? AST.getPointerType(Type)
                                   : Type)
      .getCanonicalType()
      .getUnqualifiedType();
}

/// Whether it keeps its value beside an operand of any arithmetic type.
bool isSmallNumber(const Expr *E, const ASTContext &AST) {
  const std::optional<int64_t> Number = integerOf(bare(E), AST);
  return Number && ownTypeOf(E, AST) == AST.IntTy && *Number >= 0 &&
         *Number < (1 << 24) && !E->getType()->isPointerType();
}

/// Whether all its leaves are under labels of this switch.
bool isOfLaterCases(const Tree &Paths, const Expr *Key) {
  return !Paths || (Paths->Asks && Paths->Asks->Condition == Key &&
                    isOfLaterCases(Paths->Else, Key));
}

} // namespace

bool Values::areAllSame(const Tree &Paths) const {
  const std::vector<const Node *> Leaves = leavesOf(Paths);
  return llvm::all_of(Leaves, [&](const Node *Leaf) {
    return isSame(Pick(*Leaf), Pick(*Leaves.front()));
  });
}

void Chooser::ask(const Expr *Condition, const Guard &When) {
  if (Spec.Names.contains(Condition) || Keys.contains(Condition))
    Out.refuse(Condition, "more than one case leads to this");
  if (isa<SwitchStmt>(Around.parentOf(Condition))) {
    Keys[Condition] = {Condition, Out.constant("key", Condition->getType(),
                                               Spec.value(Condition, When))};
    if (!Spec.isPure(Condition) || Around.changesOf(Condition).MayFail)
      Out.pin();
    return;
  }
  const Expr *Subject = Spec.isPure(Condition) ? subjectOf(Condition) : nullptr;
  if (Subject && !hasChoice(Subject)) {
    const auto Earlier = llvm::find_if(Current, [&](const Key &Each) {
      return isSame(Each.Subject, Subject);
    });
    if (Earlier != Current.end()) {
      Keys[Condition] = *Earlier;
    } else {
      const std::string Value = Spec.value(Subject, When);
      Keys[Condition] = {Subject,
                         Out.constant("key", bare(Subject)->getType(), Value)};
      if (Value == Spec.verbatim(Subject))
        Current.push_back(Keys[Condition]);
    }
  }
  Spec.ask(Condition, When);
}

void Chooser::forget(const Changes &Made) {
  std::erase_if(Current, [&](const Key &Each) {
    return Around.affects(Made, Each.Subject);
  });
}

Guard Chooser::nameOf(const Test &Asks) {
  if (Asks.Cases.empty()) {
    const auto Found = Spec.Names.find(Asks.Condition);
    return Found != Spec.Names.end()
               ? Found->second
               : Out.refuse(Asks.Condition, "this test is needed twice");
  }
  if (CaseNames.contains(Asks.Cases.front()))
    return CaseNames[Asks.Cases.front()];
  const std::string Name = Keys[Asks.Condition].Name;
  const auto Label = [&](const Expr *E) {
    // A label is converted to the type of the key, and not the other way.
    const std::optional<int64_t> Own = integerOf(bare(E), AST);
    const bool IsPlain = Own >= 0 && Own <= INT32_MAX;
    return IsPlain || ownTypeOf(E, AST) == ownTypeOf(Asks.Condition, AST)
               ? tight(Spec.verbatim(E))
               : Out.cast(Asks.Condition->getType(), Spec.verbatim(E));
  };
  Guard Any;
  for (const CaseStmt *Case : Asks.Cases) {
    const Guard One = Case->getRHS()
                          ? both(Name + " >= " + Label(Case->getLHS()),
                                 Name + " <= " + Label(Case->getRHS()))
                          : Name + " == " + Label(Case->getLHS());
    Any = Any.empty() ? One : either(Any, One);
  }
  return CaseNames[Asks.Cases.front()] = Out.flag("matches", Any);
}

Guard Chooser::where(const Tree &Paths) {
  if (!Paths->Asks)
    return "";
  Guard Then = Paths->Then ? where(Paths->Then) : "0";
  const Guard Else = Paths->Else ? where(Paths->Else) : "0";
  if (Then == Else)
    return Then;
  const Guard Holds = nameOf(*Paths->Asks);
  // No two cases of a switch match at once.
  const bool IsImplied = !Paths->Then && !Paths->Asks->Cases.empty() &&
                         isOfLaterCases(Paths->Else, Paths->Asks->Condition);
  const Guard Fails = IsImplied ? "" : negated(Holds);
  if (!Paths->Then || !Paths->Else)
    return Paths->Then ? both(Holds, Then) : both(Fails, Else);
  if (Then.empty() || Else.empty())
    return Then.empty() ? either(Holds, Else) : either(Fails, Then);
  return either(both(Holds, Then), both(Fails, Else));
}

QualType Chooser::commonTypeOf(const Tree &Paths, const Values &Wanted) const {
  const QualType Goal = Wanted.Type.getCanonicalType().getUnqualifiedType();
  QualType Common;
  for (const Node *Leaf : leavesOf(Paths)) {
    const Expr *E = Wanted.Pick(*Leaf);
    if (E && Wanted.Otherwise.empty() && Wanted.areAllSame(Paths))
      return ownTypeOf(E, AST);
    if (!E || isSmallNumber(E, AST))
      continue;
    if (!Common.isNull() && Common != ownTypeOf(E, AST))
      return Goal;
    Common = ownTypeOf(E, AST);
  }
  // A narrower type would not hold any other value that is there otherwise.
  const bool IsEnough = !Common.isNull() && Common->isIntegerType() &&
                        !Common->isEnumeralType() && !Goal->isPointerType() &&
                        llvm::is_contained({"", "0", "1"}, Wanted.Otherwise);
  return IsEnough ? Common : Goal;
}

std::string Chooser::operand(const Expr *E, const Guard &When,
                             const Values &Wanted, QualType Common) {
  if (Wanted.Write)
    return Wanted.Write(E, When);
  if (!E)
    return "1";
  std::string Code = Spec.readable(E, When);
  if (Common->isRecordType() || ownTypeOf(E, AST) == Common ||
      (isSmallNumber(E, AST) &&
       !(Common->isEnumeralType() && AST.getLangOpts().CPlusPlus)))
    return Code;
  return Out.cast(Wanted.Type, Code, Wanted.Like);
}

std::string Chooser::select(const Tree &Paths, const Guard &When,
                            const Values &Wanted, QualType Common) {
  if (!Paths)
    return Wanted.Otherwise;
  const auto Either = [&](const Guard &If, const std::string &Then,
                          const std::string &Else) {
    if (Then.empty() || Else.empty() || If.empty())
      return Then.empty() ? Else : Then;
    // A flag is set or cleared by logic alone.
    if (Wanted.Type->isBooleanType() && Common->isBooleanType() &&
        (Then == "true" || Then == "false") && !llvm::isDigit(Else.front()))
      return Then == "true" ? either(If, tight(Else))
                            : both(negated(If), tight(Else));
    return Out.select(If, Then, Else, Common);
  };
  if (Wanted.areAllSame(Paths)) {
    const Guard Here = where(Paths);
    const std::string Code = operand(Wanted.Pick(*leavesOf(Paths).front()),
                                     both(When, Here), Wanted, Common);
    return Either(Here, Code, Wanted.Otherwise);
  }
  const Guard Holds = nameOf(*Paths->Asks);
  const std::string Then =
                        select(Paths->Then, both(When, Holds), Wanted, Common),
                    Else = select(Paths->Else, both(When, negated(Holds)),
                                  Wanted, Common);
  return Either(Holds, Then, Else);
}

/// Where all the values are 0 or 1.
std::optional<Guard> Chooser::truthOf(const Tree &Paths, const Values &Wanted) {
  bool AreAllTruths = Wanted.Type->isIntegerType() &&
                      !Wanted.Type->isEnumeralType() &&
                      llvm::is_contained({"", "0"}, Wanted.Otherwise);
  const Tree Ones = grafted(Paths, [&](const Tree &Leaf) {
    const Expr *E = Wanted.Pick(*Leaf);
    const std::optional<int64_t> Number = E ? integerOf(E, AST) : 1;
    AreAllTruths &= Number == 0 || Number == 1;
    return Number == 1 ? Leaf : nullptr;
  });
  if (!AreAllTruths || !Ones ||
      (Wanted.Otherwise.empty() && Wanted.areAllSame(Paths)))
    return std::nullopt;
  const Guard One = where(Ones);
  return One.empty() ? "1" : One;
}

std::string Chooser::choose(const Tree &Paths, const Values &Wanted) {
  if (Wanted.Write)
    return select(Paths, "", Wanted, Wanted.Type);
  if (std::optional<Guard> Truth = truthOf(Paths, Wanted))
    return *Truth;
  if (std::optional<std::string> Entry = lookUp(Paths, Wanted))
    return *Entry;
  return select(Paths, "", Wanted, commonTypeOf(Paths, Wanted));
}

} // namespace tma::selects

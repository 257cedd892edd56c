// The walk back from a read to what last wrote the value.
#include "rules/analysis/arrays/values/Values.h"

#include "rules/analysis/arrays/flow/ArrayFlow.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::arrays {
namespace {

/// Whether its parts all run, and one after the other.
bool isSequence(const Stmt *S) {
  const auto *Binary = dyn_cast<BinaryOperator>(S);
  return isa<CompoundStmt, DeclStmt>(S) || (Binary && Binary->isCommaOp());
}

/// Whether its first parts decide which of the others run.
bool isChoice(const Stmt *S) {
  const auto *Binary = dyn_cast<BinaryOperator>(S);
  return isa<IfStmt, SwitchStmt, AbstractConditionalOperator>(S) ||
         (Binary && Binary->isLogicalOp());
}

bool isArm(const Stmt *Part, const Stmt *Choice) {
  if (const auto *If = dyn_cast<IfStmt>(Choice))
    return Part == If->getThen() || Part == If->getElse();
  return Part != *Choice->child_begin();
}

bool isBelow(const Frame *Inner, const Frame &Outer) {
  return Inner && Inner->Caller &&
         (Inner->Caller == &Outer || isBelow(Inner->Caller, Outer));
}

} // namespace

const Changes &Values::changesTo(const Entity &Value) {
  const auto Known = KnownChanges.find(&Value);
  return Known != KnownChanges.end()
             ? Known->second
             : KnownChanges.emplace(&Value, changesOf(Value, Code))
                   .first->second;
}

Framed Values::birthOf(const Cell &C, const Frame &In) {
  if (C.Within)
    return C.Within->Birth;
  const bool IsLocal = isAutomatic(*C.Of) && !isa<ParmVarDecl>(C.Of->decl());
  return IsLocal && !C.Of->Initializers.empty()
             ? Framed{C.Of->Initializers.front(), &In}
             : Framed{};
}

bool Values::writesItself(const Cell &C, const Stmt *S, const Frame &In) {
  const auto &Writes = changesTo(*C.Of).Writes;
  const auto *Found = Writes.find(S);
  if (Found == Writes.end())
    return false;
  const auto *Member = dyn_cast_or_null<MemberExpr>(Found->second);
  if (!C.Within || !Member)
    return true;
  const Object Target = objectOf(Member->getBase(), In);
  if (Target.Key == C.Within->Key)
    return true;
  // What a callee has just made is not what its caller had before.
  const bool IsNewer = Target.Birth.In && C.Within->Birth.In &&
                       isBelow(Target.Birth.In, *C.Within->Birth.In);
  return !Target.IsDistinct || !(C.Within->IsDistinct || IsNewer);
}

bool Values::mayWrite(const Cell &C, const Stmt *S, const Frame &In) {
  if (!S)
    return false;
  if (const Framed Birth = birthOf(C, In);
      Birth.E && Birth.In == &In && Code.encloses(S, Birth.E))
    return true;
  if (!changesTo(*C.Of).Dirty.has(S))
    return false;
  if (!C.Within || writesItself(C, S, In) ||
      llvm::any_of(Code.childrenOf(S),
                   [&](const Stmt *Part) { return mayWrite(C, Part, In); }))
    return true;
  const std::optional<Call> Made = Call::of(S);
  if (!Made || Made->IsLibrary || !Made->Callee)
    return false;
  const Frame *Callee = enter(cast<Expr>(S), In);
  if (Callee && Callee->Function == In.Function)
    return true;
  return !Callee || mayWrite(C, Callee->Function->getBody(), *Callee);
}

Values::Reached Values::afterCall(const Cell &C, const Expr *Call,
                                  const Frame &In) {
  const Frame &Callee = *enter(Call, In);
  const Stmt *Body = Callee.Function->getBody();
  const Reached AtEnd = after(C, Body, Callee);
  bool IsOnlyWay = Callee.Function != In.Function;
  Code.forEach(Body, [&](const Stmt *S) {
    const auto *Return = dyn_cast<ReturnStmt>(S);
    if (!Return || !IsOnlyWay)
      return;
    // A factory that fails gives no object to ask about.
    const Expr *Result = Return->getRetValue();
    const bool Fails = C.Within && Result &&
                       Result->getType()->isPointerType() &&
                       originOf(Result, Code).Kind == Source::Nothing;
    IsOnlyWay = Fails || after(C, Return, Callee) == AtEnd;
  });
  return IsOnlyWay ? AtEnd : Reached{Reached::Left, Call, &In};
}

Values::Reached Values::after(const Cell &C, const Stmt *S, const Frame &In) {
  const Reached Somehow{Reached::Left, S, &In};
  if (!isa<CompoundStmt>(S) && hasLabel(S, Code))
    return Somehow;
  if (!mayWrite(C, S, In))
    return hasLabel(S, Code) ? Somehow : before(C, S, In);
  if (const Framed Birth = birthOf(C, In); Birth.E == S && Birth.In == &In)
    return {Reached::Born, S, &In};
  if (writesItself(C, S, In))
    return {Reached::Written, S, &In};
  if (isSequence(S))
    return after(C, Code.childrenOf(S).back(), In);
  if (const auto *E = dyn_cast<Expr>(S); E && !isAutomatic(*C.Of))
    if (const Frame *Callee = enter(E, In);
        Callee && mayWrite(C, Callee->Function->getBody(), *Callee))
      return afterCall(C, E, In);

  llvm::SmallVector<const Stmt *> Writers;
  llvm::copy_if(Code.childrenOf(S), std::back_inserter(Writers),
                [&](const Stmt *Part) { return mayWrite(C, Part, In); });
  const bool Runs =
      Writers.size() == 1 &&
      (isChoice(S) ? !isArm(Writers.front(), S) : isa<Expr, ReturnStmt>(S));
  return Runs ? after(C, Writers.front(), In) : Somehow;
}

std::optional<Values::Reached>
Values::withinParent(const Cell &C, const Stmt *S, const Frame &In) {
  const Stmt *Parent = Code.parentOf(S);
  const llvm::ArrayRef<const Stmt *> Parts = Code.childrenOf(Parent);
  const Reached Unknown{Reached::Unsure, Parent, &In};
  if (isa<LabelStmt, SwitchCase>(Parent))
    return hasLabel(Parent, Code) && changesTo(*C.Of).Writes.empty()
               ? std::nullopt
               : std::optional(Unknown);

  if (Code.loopAround(S) == Parent) {
    const auto *For = dyn_cast<ForStmt>(Parent);
    const auto *While = dyn_cast<WhileStmt>(Parent);
    const auto *Range = dyn_cast<CXXForRangeStmt>(Parent);
    const Stmt *Start = For ? For->getInit() : nullptr;
    const Stmt *Test = For     ? For->getCond()
                       : While ? While->getCond()
                               : nullptr;
    const bool Changes = (Range && Range->getLoopVariable() == &C.Of->decl()) ||
                         llvm::any_of(Parts, [&](const Stmt *Part) {
                           return Part != Start && mayWrite(C, Part, In);
                         });
    if (!Changes)
      return mayWrite(C, Start, In) ? std::optional(after(C, Start, In))
                                    : std::nullopt;
    const Stmt *Body = analysis::bodyOf(Parent);
    if (S != Test && S != Body && mayWrite(C, Body, In))
      return Reached{Reached::Left, Body, &In};
    if (S != Test && mayWrite(C, Test, In))
      return after(C, Test, In);
    return Reached{Reached::Iterated, Parent, &In};
  }

  const bool IsOrdered =
      isSequence(Parent) || isChoice(Parent) || analysis::bodyOf(Parent);
  bool IsEarlier = false;
  for (const Stmt *Part : llvm::reverse(Parts)) {
    if (Part == S) {
      IsEarlier = true;
    } else if (!IsOrdered) {
      if (mayWrite(C, Part, In))
        return Reached{Reached::Unsure, S, &In};
    } else if (IsEarlier && !(isChoice(Parent) && isArm(Part, Parent) &&
                              !isa<SwitchStmt>(Parent))) {
      if (mayWrite(C, Part, In) ||
          (!changesTo(*C.Of).Writes.empty() && hasLabel(Part, Code)))
        return after(C, Part, In);
    }
  }
  return std::nullopt;
}

Values::Reached Values::atEntry(const Cell &C, const Frame &In) {
  const Reached Entered{Reached::Entered, nullptr, &In};
  const Expr *Lambda = lambdaOf(In.Function);
  if (isAutomatic(*C.Of)) {
    const bool IsCaptured =
        Lambda && !In.Function->Encloses(C.Of->decl().getDeclContext());
    return IsCaptured && isFinalAt(*C.Of, Lambda)
               ? before(C, Lambda, frameOf(Code.functionOf(Lambda), In))
               : Entered;
  }
  const Framed Birth = birthOf(C, In);
  if (!In.Caller || (!Birth.E && Birth.In == &In))
    return Entered;
  // A parameter that is passed by value is a copy of its own.
  if (Birth.In == In.Caller && Birth.E && Code.parentOf(Birth.E) == In.Entry &&
      llvm::StringRef(C.Within->Key).contains(tagOf(&In)))
    return {Reached::Born, Birth.E, Birth.In};
  if (!isCalled(In) && !isFinalAt(*C.Of, In.Entry))
    return Entered;
  if (llvm::any_of(Code.childrenOf(In.Entry), [&](const Stmt *Argument) {
        return mayWrite(C, Argument, *In.Caller);
      }))
    return Birth.E && Code.encloses(In.Entry, Birth.E)
               ? Reached{Reached::Born, Birth.E, Birth.In}
               : Entered;
  const bool Recurs =
      llvm::any_of(Code.entity(In.Function).Calls, [&](const Expr *E) {
        return Code.functionOf(E) == In.Function &&
               changesTo(*C.Of).Dirty.has(E);
      });
  return Recurs ? Entered : before(C, In.Entry, *In.Caller);
}

Values::Reached Values::before(const Cell &C, const Stmt *S, const Frame &In) {
  if (changesTo(*C.Of).isUnpredictable())
    return {Reached::Unsure, S, &In};
  for (; Code.parentOf(S); S = Code.parentOf(S))
    if (const std::optional<Reached> Found = withinParent(C, S, In))
      return *Found;
  return atEntry(C, In);
}

bool Values::isFinalAt(const Entity &Var, const Stmt *S, unsigned Depth) {
  const Changes &Known = changesTo(Var);
  if (Known.isUnpredictable())
    return false;
  if (Known.Writes.empty())
    return true;
  const FunctionDecl *Function = Code.functionOf(S);
  for (; const Stmt *Parent = Code.parentOf(S); S = Parent) {
    const llvm::ArrayRef<const Stmt *> Parts = Code.childrenOf(Parent);
    const bool Repeats = Code.loopAround(S) == Parent;
    if (Known.Writes.contains(Parent) ||
        llvm::any_of(
            Repeats
                ? Parts
                : Parts.drop_until([&](const Stmt *Part) { return Part == S; })
                      .drop_front(),
            [&](const Stmt *Part) { return Known.Dirty.has(Part); }))
      return false;
    for (const Stmt *Part : Parts.take_until([&](auto *P) { return P == S; }))
      if (isa<LabelStmt>(Part))
        return false;
  }
  if (isAutomatic(Var) || (Function && Function->isMain()))
    return true;
  constexpr unsigned MaxCallers = 6;
  if (!Function || Depth == MaxCallers)
    return false;
  const Entity &Callee = Code.entity(Function);
  return (!Callee.HasUnseenCallers || lambdaOf(Function)) &&
         llvm::all_of(
             llvm::concat<const Expr *const>(Callee.Calls, Callee.Mentions),
             [&](const Expr *Entry) {
               if (Code.functionOf(Entry) == Function)
                 return !Known.Dirty.has(Entry);
               return Code.isPattern(Entry) || isFinalAt(Var, Entry, Depth + 1);
             });
}

} // namespace tma::arrays

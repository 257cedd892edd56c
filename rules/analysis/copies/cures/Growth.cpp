// Where a reserve() may go, and in which form.
//
// `v.reserve(v.size() + n)` in code that runs again and again takes quadratic
// time, since it grows the container by no more than it must. So a container
// that may have a past gets `if (v.empty()) v.reserve(n)`, which leaves later
// growth geometric, and cannot move an element that somebody points to.
#include "rules/analysis/copies/cures/Count.h"

#include "rules/analysis/arrays/values/Changes.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using tma::arrays::bare;

namespace tma::copies {
namespace {

bool callsOn(const Stmt *S, std::initializer_list<llvm::StringRef> Names,
             const Expr *Container, const ASTContext &AST) {
  const std::optional<Call> Made =
      Call::of(isa<Expr>(S) ? bare(cast<Expr>(S)) : S);
  return Made && Made->is(Names) && Made->Object &&
         areAlike(Made->Object, Container, AST);
}

class Reservation {
public:
  Reservation(Cure &C, const Addition &Each, const Stmt &At)
      : C(C), Code(C.Code), AST(Code.contextOf(&At)), Each(Each), At(At),
        Name(quoted(Each.Container, Code)),
        Whole(Each.Container->getType()->isPointerType()
                  ? C.Facts.targetOf(Each.Container)
                  : C.Facts.placeOf(Each.Container)),
        Owner(Whole.local()) {}

  bool make() {
    if (!findTop() || !isUnobserved())
      return false;
    const std::optional<Count> Added = countOf(Each, *Top, C);
    if (!Added)
      return false;
    const analysis::SourceText Style = arrays::styleAround(Top, Code);
    const std::string Access = accessTo(Each.Container, C);
    const Past Before = pastOf();
    std::vector<std::string> Guards = Added->Guards;
    if (Before == Past::Unknown)
      Guards.push_back(Access + "empty()");
    std::string Text = Access + "reserve(" +
                       (Before == Past::Short ? Access + "size() + " : "") +
                       Added->Number + ");";
    if (!Guards.empty())
      Text = "if (" + llvm::join(Guards, " && ") + ")\n" + Style.indented(Text);

    // Many containers that each keep a bound could exhaust the address space.
    std::string After;
    if (Added->IsBound && hasCapacity(Each.type()) && !isPrivate()) {
      if (!mayShrink())
        return false;
      After = "if (" + Access + "size() < " + Access + "capacity() / 4)\n" +
              Style.indented(Access + "shrink_to_fit();");
    }
    C.Made.Title = "reserve room in " + Name;
    C.Made.Justification =
        std::string(
            Added->IsBound
                ? "the room is at most a few times the size of the input"
                : "the loop adds that many elements") +
        ", and nothing asks for the " +
        (isUnordered(Each.type()) ? "order" : "capacity");
    if (Owner)
      C.restOn(*Owner);
    return C.surround(Top, Added->Preparation + Text, After);
  }

private:
  /// What the container may hold when the loop starts.
  enum class Past { Empty, Short, Unknown };

  /// The outermost loop throughout which one container only grows.
  bool findTop() {
    const Stmt *Own = statementAround(&At, Code);
    Top = Each.Made.Object == Each.Container ? nullptr : Own;
    if (Top && (!isa<Expr>(Top) || !isa<CompoundStmt>(Code.parentOf(Top))))
      Top = nullptr;
    for (const Stmt *Loop = Code.loopAround(&At); Loop;
         Loop = Code.loopAround(Loop)) {
      if (C.Facts.isDeclaredIn(Owner, Loop))
        break;
      const Effects Done = effectsBesidesGrowth(*Loop, C.Facts);
      if (!isSteady(Each.Container, Loop, Done, C.Facts))
        return Top ||
               C.refuse(
                   Each.Container,
                   "this is another container from one iteration to the next; "
                   "count what each gets in a first pass");
      if (const Stmt *Change = C.Facts.firstChange(Done, Whole.extent(AST)))
        return Top ||
               C.refuse(Change, "this may change the size of " + Name + " too");
      Top = Loop;
    }
    if (!Top)
      return C.refuse(&At, Owner ? ""
                                 : "it grows a little in each call; let the "
                                   "caller reserve room for all");
    return !arrays::hasLabel(Top, Code) ||
           C.refuse(Top, "a jump may enter the loop");
  }

  /// It dies with the call, and nothing else gets its storage.
  bool isPrivate() {
    return Owner && !C.Facts.usesOf(*Owner).Escape &&
           !C.Facts.usesOf(*Owner).Handover;
  }

  bool isUnobserved() {
    const QualType Type = Each.type();
    if (isUnordered(Type)) {
      const Uses *Done = Owner ? &C.Facts.usesOf(*Owner) : nullptr;
      for (const FunctionDecl *Callback : C.Facts.callbacksOf(Each.Made))
        if (Callback->isOverloadedOperator() &&
            (!Code.knows(Callback->getBody()) ||
             !C.Facts.effectsOf(*Callback->getDefinition()).Writes.empty()))
          return C.Text.block(
              *Callback,
              "this may have effects, and would be called less often");
      if (!Done || !isPrivate() || Done->Order || !Whole.Steps.empty() ||
          libraryName(Type).contains("multi"))
        return C.refuse(!Done          ? &At
                        : Done->Order  ? Done->Order
                        : Done->Escape ? Done->Escape
                                       : Done->Handover,
                        "the order of the elements of " + Name +
                            " depends on its buckets, and may be seen");
      return C.isPlain(Type, Skipped::Destructions);
    }
    if (!C.isPlain(Type, Skipped::Moves))
      return false;
    if (!isPrivate())
      return C.hidesCapacity(Type);
    const Stmt *Asks = C.Facts.usesOf(*Owner).Capacity;
    return !Asks ||
           C.refuse(Asks, "this could tell that the capacity has changed");
  }

  Past pastOf() {
    const auto *Block = dyn_cast<CompoundStmt>(Code.parentOf(Top));
    if (Block && Block->body_front() != Top &&
        callsOn(llvm::find(Block->body(), Top)[-1], {"clear"}, Each.Container,
                AST))
      return Past::Empty;
    const auto *Start = Owner && !isa<ParmVarDecl>(Owner) && Owner->hasInit()
                            ? dyn_cast<CXXConstructExpr>(bare(Owner->getInit()))
                            : nullptr;
    const Stmt *Outer = Code.loopAround(Top);
    if (!Start || !Whole.Steps.empty() ||
        Start->getConstructor()->isMoveConstructor() ||
        (Outer && !C.Facts.isDeclaredIn(Owner, Outer)) ||
        arrays::functionOf(*Owner) != Code.functionOf(Top) ||
        arrays::hasLabel(Code.functionOf(Top)->getBody(), Code))
      return Past::Unknown;
    Past Result = Call::of(Start)->written() == 0 ? Past::Empty : Past::Short;
    const SourceManager &SM = AST.getSourceManager();
    for (const Expr *Mention : C.Facts.mentionsOf(Owner)) {
      if (!SM.isBeforeInTranslationUnit(Mention->getBeginLoc(),
                                        Top->getBeginLoc()))
        continue;
      const auto *Own = dyn_cast<Expr>(statementAround(Mention, Code));
      const std::optional<Addition> Earlier =
          Own ? Addition::at(*bare(Own)) : std::nullopt;
      if (!Earlier || bare(Earlier->Container) != Mention ||
          Code.functionOf(Own) != Code.functionOf(Top))
        return Past::Unknown;
      Result = Past::Short;
    }
    return Result;
  }

  /// Whether no pointer to an element can be held at the end of the loop.
  bool mayShrink() {
    const Stmt *Obstacle = nullptr;
    Code.forEach(Top, [&](const Stmt *S) {
      const auto *E = dyn_cast<Expr>(S);
      if (isa<ReturnStmt>(S))
        Obstacle = S;
      if (E && E->isLValue() &&
          C.Facts.Types.areSame(E->getType(), Each.type()) &&
          !isa<CastExpr>(E) && C.Facts.mayOverlap(C.Facts.placeOf(E), Whole) &&
          C.Facts.usesOf(*E).Escape)
        Obstacle = S;
      if (E && E->isLValue() && areAlike(E, Each.Container, AST) &&
          C.Facts.usesOf(*E).Alias)
        Obstacle = S;
    });
    if (!Owner || C.Facts.usesOf(*Owner).Capture) {
      for (const FunctionDecl *Callee : C.Facts.effectsOf(Top).Callees)
        C.Facts.Code.forEach(Callee->getBody(), [&](const Stmt *S) {
          if (isa<DeclRefExpr, MemberExpr>(S) &&
              C.Facts.Types.areSame(cast<Expr>(S)->getType(), Each.type()))
            Obstacle = S;
        });
    }
    // Somebody may have made room already, in order to keep pointers valid.
    if (pastOf() == Past::Unknown && !Obstacle) {
      C.Follows.emplace_back("reserve");
      Obstacle = C.Facts.findCall({"reserve"}, [&](QualType Of) {
        return C.Facts.Types.areSame(Of, Each.type());
      });
    }
    return !Obstacle ||
           C.refuse(Obstacle, "only a bound on the size of " + Name +
                                  " is known, and this keeps the excess from "
                                  "being given back");
  }

  Cure &C;
  const arrays::Program &Code;
  const ASTContext &AST;
  const Addition &Each;
  const Stmt &At;
  const std::string Name;
  const Place Whole;
  const VarDecl *Owner;
  const Stmt *Top = nullptr;
};

} // namespace

std::optional<Addition> Addition::at(const Stmt &S) {
  const std::optional<Call> Made = Call::of(&S);
  if (!Made || !Made->IsLibrary || isa<CXXConstructExpr>(S))
    return std::nullopt;
  const QualType Type = objectType(*Made);
  if (hasCapacity(Type)
          ? Made->is({"push_back", "emplace_back", "+=", "append", "insert"})
          : isUnordered(Type) && Made->written() > 0 &&
                Made->is({"[]", "insert", "emplace", "try_emplace",
                          "insert_or_assign"}))
    return Addition{*Made, Made->Object};
  for (const Expr *Argument : Made->Arguments)
    if (const std::optional<Call> Inserter =
            Call::of(bare(Argument->IgnoreUnlessSpelledInSource()));
        Inserter && Inserter->is({"back_inserter"}) &&
        Made->Arguments.size() > 1 &&
        hasCapacity(Inserter->Arguments.front()->getType()))
      return Addition{*Made, Inserter->Arguments.front()};
  return std::nullopt;
}

QualType Addition::type() const {
  return Made.Object == Container ? objectType(Made) : Container->getType();
}

Effects effectsBesidesGrowth(const Stmt &Top, Survey &Facts) {
  Effects Done = Facts.effectsOf(&Top);
  std::erase_if(Done.Writes, [&](const Effects::Write &Each) {
    const std::optional<Addition> Adds = Addition::at(*Each.At);
    return (Adds && !Each.Where.RootType.isNull() &&
            Facts.Types.areSame(Each.Where.type(), Adds->type())) ||
           (Adds && isUnordered(Adds->type()) &&
            !Each.Where.RootType.isNull() &&
            Each.Where.type()->isNullPtrType()) ||
           Call::of(Each.At).value_or(Call()).is({"back_inserter"});
  });
  return Done;
}

bool isRisky(const Expr *E) {
  bool Risky = E->getType()->isPointerType() && !isa<CXXThisExpr>(bare(E));
  analysis::forEachStmt(E, [&](const Stmt *S) {
    const auto *Member = dyn_cast<MemberExpr>(S);
    const auto *Unary = dyn_cast<UnaryOperator>(S);
    const auto *Binary = dyn_cast<BinaryOperator>(S);
    const std::optional<Call> Made = Call::of(S);
    Risky |= isa<ArraySubscriptExpr>(S) ||
             (Made && !Made->is({"size", "length", "min", "max"})) ||
             (Member && Member->isArrow() &&
              !isa<CXXThisExpr>(bare(Member->getBase()))) ||
             (Unary && Unary->getOpcode() == UO_Deref) ||
             (Binary &&
              (Binary->getOpcode() == BO_Div || Binary->getOpcode() == BO_Rem));
  });
  return Risky;
}

std::string accessTo(const Expr *Object, Cure &C) {
  const auto Text = C.regionOf(Object);
  std::string Name = Text ? Text->text().str() : "";
  // The call of a smart pointer's operator-> may end with the arrow.
  const auto *Arrow = dyn_cast<CXXOperatorCallExpr>(bare(Object));
  if (Arrow && Arrow->getOperator() == OO_Arrow)
    return llvm::StringRef(accessTo(Arrow->getArg(0), C)).drop_back().str() +
           "->";
  return (arrays::isTight(Object) ? Name : "(" + Name + ")") +
         (Object->getType()->isPointerType() ? "->" : ".");
}

void spotGrowth(const Stmt &S, Survey &Facts, std::vector<Waste> &Found) {
  const std::optional<Addition> Each = Addition::at(S);
  if (!Each || Each->Container->isImplicitCXXThis())
    return;
  const arrays::Program &Code = Facts.Code;
  bool IsReserved = false;
  Code.forEach(Code.functionOf(&S)->getBody(), [&](const Stmt *Other) {
    IsReserved |= callsOn(Other, {"reserve", "rehash"}, Each->Container,
                          Code.contextOf(&S));
  });
  if (IsReserved)
    return;
  Found.push_back(
      {&S,
       subjectOf(Each->Container, Code),
       quoted(Each->Container, Code) +
           (isUnordered(Each->type()) ? " is rehashed" : " is reallocated") +
           " again and again as it grows",
       {{S.getSourceRange(), Growing | Faulting}},
       [Each, &S](Cure &C) { return Reservation(C, *Each, S).make(); },
       Growing});
}

void spotExactReserve(const Stmt &S, Survey &Facts, std::vector<Waste> &Found) {
  const std::optional<Call> Made = Call::of(&S);
  const auto *Sum =
      Made && Made->is({"reserve"}) && hasCapacity(objectType(*Made)) &&
              Made->written() == 1
          ? dyn_cast<BinaryOperator>(bare(Made->Arguments.front()))
          : nullptr;
  if (!Sum || Sum->getOpcode() != BO_Add ||
      !isa<CompoundStmt>(Facts.Code.parentOf(&S)) ||
      !callsOn(Sum->getLHS(), {"size", "length"}, Made->Object,
               Facts.Code.contextOf(&S)))
    return;
  const VarDecl *Owner = Facts.placeOf(Made->Object).local();
  const Stmt *Loop = Facts.Code.loopAround(&S);
  if (Owner && (!Loop || Facts.isDeclaredIn(Owner, Loop)))
    return;
  const std::string Name = quoted(Made->Object, Facts.Code);
  Found.push_back(
      {&S,
       subjectOf(Made->Object, Facts.Code),
       Name + " gets just enough room each time, so all of it moves each time",
       {{S.getSourceRange(),
         Growing | Allocating | Copying | Building | Faulting}},
       [Made, Sum, Name, &S](Cure &C) {
         const auto All = C.regionOf(&S), Needed = C.regionOf(Sum);
         if (!C.Facts.effectsOf({Made->Object, Sum}).Writes.empty())
           return C.refuse(Sum,
                           "this has effects, and would be evaluated twice");
         if (!All || !Needed || !C.isPlain(objectType(*Made), Skipped::Moves) ||
             !C.hidesCapacity(objectType(*Made)))
           return false;
         const analysis::SourceText Style = arrays::styleAround(&S, C.Code);
         const std::string Access = accessTo(Made->Object, C),
                           Size = Needed->text().str();
         C.Text.replace(
             *All, Style.placed(
                       "if (" + Access + "capacity() < " + Size + ")\n" +
                           Style.indented(Access + "reserve(2 * " + Size + ")"),
                       All->Where.Begin));
         C.Made.Title = "let " + Name + " grow geometrically";
         C.Made.Justification = "it has at least the room that it had, and "
                                "nothing asks for the capacity";
         return true;
       },
       Growing | Allocating | Copying | Building});
}

} // namespace tma::copies

// Before:  for (...) sums[t] += a[i];
// After:   long sum = sums[t]; for (...) sum += a[i]; sums[t] = sum;
#include "rules/advice/Locations.h"
#include "rules/advice/Plan.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/sharing/Calls.h"
#include "rules/analysis/sharing/Cures.h"
#include "rules/analysis/sharing/LocalText.h"
#include "rules/analysis/sharing/Onlookers.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

/// What the rest of the program must not do for the edit to be right.
class AccumulatorPlan final : public Plan {
public:
  AccumulatorPlan(const LocalLoop &Code, const FunctionDecl &Function,
                  Edit Change, Flows Gathered)
      : Plan({Subject(Function)}, "local " + llvm::utostr(Change.Offset)),
        Change(std::move(Change)), Known(std::move(Gathered)),
        Apart(Code.Apart), Watchers(typesOf(Code)),
        Where(
            noteAt(Code.Loop->getSourceRange(), "", Function.getASTContext())) {
    const ASTContext &AST = Function.getASTContext();
    Known.Routes.Within = &Function;
    for (const Slot &S : Code.Slots)
      Slots.push_back(Known.Routes.locate(S.Object, AST));
    Known.Routes.Within = nullptr;
    // The thread may use its own slot as it likes.
    forEachStmt(Function.getBody(), [&](const Stmt *S) {
      const auto *E = dyn_cast<Expr>(S);
      if (E && llvm::any_of(Code.Slots, [&](const Slot &Own) {
            return isSame(E, Own.Object, AST);
          }))
        OwnUses.push_back(positionOf(E->getBeginLoc(), AST.getSourceManager()));
    });
  }

  void gather(const UnitContext &Unit) override {
    Known.gather(Unit.AST);
    Watchers.gather(Unit.AST, Known.Routes);
  }

  std::vector<std::string> namesToFollow() const override {
    std::set<std::string> Keys = pointersOnTheWay();
    for (const Route &Slot : Slots)
      for (const Route &Origin : Known.originsOf(Slot, &Keys)) {
        if (Origin.Root == Route::Variable)
          Keys.insert(Origin.Key);
        for (const Leg &Each : Origin.Legs)
          if (Each.Kind == Leg::Field)
            Keys.insert(Each.Key);
      }
    std::vector<std::string> Names = Known.Routes.namesOf(Keys);
    if (Subjects.front().HasLinkage &&
        isValidAsciiIdentifier(Subjects.front().Name))
      Names.push_back(Subjects.front().Name);
    return Names;
  }

  std::optional<Note> settle(Fix & /*Draft*/) override {
    for (const auto &[A, B] : Apart)
      if (Known.mayAlias(A, B))
        return because(Where, "this loop may also reach what it updates "
                              "through another pointer");
    for (const Route &Slot : Slots)
      if (const std::optional<Note> Read = Watchers.find(Slot, Known, OwnUses))
        return because(*Read, "another thread may read the value here, before "
                              "the threads are joined");
    return std::nullopt;
  }

  UnitEdits edit(const UnitContext &Unit) override {
    UnitEdits Result{.Edits = {Change}};
    // The proof holds only if no one else can set these.
    for (const std::string &Key : pointersOnTheWay())
      if (const Subject &Owner = Known.Routes.ownerOf(Key); Owner.HasLinkage)
        if (const NamedDecl *Declared = Owner.in(Unit.AST))
          Result.Changed.push_back(Declared);
    return Result;
  }

private:
  static std::set<std::string> typesOf(const LocalLoop &Code) {
    std::set<std::string> Types;
    for (const Slot &S : Code.Slots)
      Types.insert(plain(S.Object->getType()).getAsString());
    return Types;
  }

  std::set<std::string> pointersOnTheWay() const {
    std::set<std::string> Keys;
    for (const auto &[A, B] : Apart)
      for (const Route &Each : {A, B})
        Known.originsOf(Each, &Keys);
    return Keys;
  }

  const Edit Change;
  Flows Known;
  const std::vector<std::pair<Route, Route>> Apart;
  Onlookers Watchers;
  const Note Where;
  std::vector<Route> Slots;
  std::vector<SourcePosition> OwnUses;
};

/// The lvalue that a party writes.
const Expr *objectOf(const Party &Writer) {
  if (!Writer.IsPointer)
    return Writer.Object;
  const auto *Address = dyn_cast<UnaryOperator>(Writer.Object);
  return Address && Address->getOpcode() == UO_AddrOf
             ? bare(Address->getSubExpr())
             : nullptr;
}

} // namespace

std::optional<Fix> accumulateLocally(llvm::ArrayRef<const Party *> Writers,
                                     const Site &Hot, Flows Known,
                                     const UnitContext &Unit) {
  std::vector<const Expr *> Objects;
  for (const Party *Writer : Writers)
    if (Writer->IsInSite)
      Objects.push_back(objectOf(*Writer));
  // The text of a template must suit all its instantiations.
  if (!Hot.isLoop() || Hot.Function->isTemplateInstantiation() ||
      Objects.empty() || llvm::is_contained(Objects, nullptr))
    return std::nullopt;

  // The further out, the more rarely the shared line is touched.
  std::optional<std::pair<LocalLoop, Edit>> Best;
  for (const Site *Loop = &Hot; Loop; Loop = Loop->Parent)
    if (const auto Code = localise(*Loop, Objects, Known.Routes, Unit))
      if (const auto Change = withLocalCopies(*Code, *Hot.Function))
        Best = {*Code, *Change};
  if (!Best)
    return std::nullopt;

  const auto &[Code, Change] = *Best;
  llvm::SmallVector<std::string> Names;
  for (const Slot &S : Code.Slots)
    Names.push_back(quoted(*S.Object, Unit.AST));
  Fix Made{
      .Title =
          "keep " + listOf(Names) +
          (Names.size() == 1 ? " in a local variable" : " in local variables") +
          " during the loop",
      .Justification = "the loop does not synchronise, and no other thread "
                       "reads the result before the join",
      .Pending = std::make_shared<AccumulatorPlan>(Code, *Hot.Function, Change,
                                                   std::move(Known))};
  if (Code.MayRoundDifferently) {
    Made.Level = Safety::Assumed;
    Made.Assumptions = {"fp-contraction"};
    Made.Justification += "; with FMA instructions, GCC may round differently";
  }
  return Made;
}

} // namespace tma::analysis::sharing

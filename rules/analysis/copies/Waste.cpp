// From the profile to findings: spot what may be waste, price it, and try the
// cures. Most need only the unit at hand. The others become a plan, which spots
// the same waste again with all the units that it asks for.
#include "rules/analysis/copies/Waste.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/columns/Text.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using tma::arrays::Outcome;
using tma::arrays::Workspace;

namespace tma::copies {
namespace {

/// Beside larger waste, this part of Options::MinShare is worth an edit too.
constexpr double MinorPart = 0.2;
constexpr size_t MaxNotes = 6;

/// Waste as plain data, which holds for every unit and instantiation.
struct Lead {
  Spotter *By;
  std::string Function, At, What;
  Bill Items;
};

std::string keyOf(const Stmt *S, const arrays::Program &Code) {
  return arrays::textKeyOf(S->getBeginLoc(), Code.contextOf(S));
}

/// The bodies of the functions that are compiled, in source order.
std::vector<const Stmt *> bodiesIn(const arrays::Program &Code) {
  std::vector<const Stmt *> Bodies;
  for (const Stmt *S : Code.statements())
    if (const FunctionDecl *Function = Code.functionOf(S);
        Function && Function->getBody() == S && !Code.isPattern(S))
      Bodies.push_back(S);
  return Bodies;
}

std::vector<Waste> spotIn(const Stmt *Body, Spotter *Spot, Survey &Facts) {
  std::vector<Waste> Found;
  const auto Visit = [&](const Stmt *S) { Spot(*S, Facts, Found); };
  if (const auto *Maker =
          dyn_cast<CXXConstructorDecl>(Facts.Code.functionOf(Body)))
    for (const CXXCtorInitializer *Init : Maker->inits())
      if (Init->isWritten())
        Facts.Code.forEach(Init->getInit(), Visit);
  Facts.Code.forEach(Body, Visit);
  return Found;
}

/// Whether the text of its function names it where the AST does not.
bool mayHaveUnseenUses(const arrays::Entity &Each, const Survey &Facts) {
  const FunctionDecl *Function = arrays::functionOf(Each.decl());
  if (!Function || !Function->getBody())
    return true;
  const llvm::StringRef Text = analysis::columns::textOf(
      Function->getBody()->getSourceRange(), Function->getASTContext());
  return Text.contains('#') || analysis::columns::countWord(Text, Each.name()) >
                                   Facts.mentionsOf(&Each.decl()).size() + 1;
}

struct Attempt {
  Outcome Result;
  std::set<std::string> Claimed, RestsOn;
  bool NeedsPlan = false;
};

/// The edit must be the same in every instantiation.
Attempt attempt(const Lead &Wanted, Survey &Facts) {
  std::optional<Attempt> Agreed;
  for (const Stmt *Body : bodiesIn(Facts.Code)) {
    if (keyOf(Body, Facts.Code) != Wanted.Function)
      continue;
    const std::vector<Waste> Found = spotIn(Body, Wanted.By, Facts);
    const auto Same = llvm::find_if(Found, [&](const Waste &Each) {
      return Each.What == Wanted.What &&
             keyOf(Each.At, Facts.Code) == Wanted.At;
    });
    Facts.Trusted.clear();
    Cure Work(Facts, Same == Found.end() ? *Body : *Same->At);
    const char *Differs = "this is also compiled with other types or flags, "
                          "which would need another edit";
    if (Same == Found.end() || !Same->Treat(Work))
      Work.refuse(nullptr, Differs);
    for (const FunctionDecl *Each : Facts.Trusted)
      Work.Changed.insert(&Facts.Code.entity(Each));
    Attempt New{arrays::conclude(Work.Text, Work.Made, Work.Changed),
                Work.Claimed, Work.RestsOn,
                Work.NeedsPlan || !Work.Follows.empty()};
    New.Result.Follows = Work.Follows;
    llvm::append_range(New.Result.Made.Edits, Work.Includes);
    for (const arrays::Entity *Each : Work.Changed)
      New.NeedsPlan |= mayHaveUnseenUses(*Each, Facts);
    if (!New.Result.Blocker && Agreed &&
        Agreed->Result.Made.Edits != New.Result.Made.Edits)
      New.Result.Blocker = Facts.Code.noteAt(Same->At, Differs);
    if (New.Result.Blocker)
      return New;
    if (!Agreed || New.Result.Made.Level > Agreed->Result.Made.Level)
      Agreed = std::move(New);
  }
  return Agreed.value_or(Attempt{{.Blocker = Note{}}});
}

bool clash(const Attempt &A, const Attempt &B) {
  const auto Touches = [](const Attempt &Ours, const Attempt &Theirs) {
    return llvm::any_of(Ours.Claimed, [&](const std::string &Key) {
      return Theirs.RestsOn.contains(Key);
    });
  };
  if (A.Result.Made.Edits == B.Result.Made.Edits)
    return false;
  return Touches(A, B) || Touches(B, A) ||
         llvm::any_of(A.Result.Made.Edits, [&](const Edit &X) {
           return llvm::any_of(B.Result.Made.Edits, [&](const Edit &Y) {
             return X != Y && X.File == Y.File &&
                    X.Offset < Y.Offset + Y.Length &&
                    Y.Offset < X.Offset + X.Length;
           });
         });
}

void addClause(std::string &Text, const std::string &Clause) {
  if (!llvm::StringRef(Text).contains(Clause))
    Text += (Text.empty() ? "" : "; ") + Clause;
}

/// One fix of all that can be cured, at the safety of \p Worst or better.
Attempt combine(llvm::ArrayRef<Lead> Leads, llvm::ArrayRef<Attempt> Attempts,
                Safety Worst, double MinShare) {
  Attempt Sum;
  Fix &Made = Sum.Result.Made;
  Bill Cured;
  std::vector<const Attempt *> Taken;
  for (const auto &[Wanted, Each] : llvm::zip(Leads, Attempts)) {
    const Fix &Part = Each.Result.Made;
    if (Each.Result.Blocker || Part.Level > Worst ||
        llvm::any_of(Taken, [&](auto *Old) { return clash(*Old, Each); }))
      continue;
    Taken.push_back(&Each);
    Cured.insert(Wanted.Items.begin(), Wanted.Items.end());
    addClause(Made.Title, Part.Title);
    addClause(Made.Justification, Part.Justification);
    if (Part.Level > Made.Level)
      std::tie(Made.Level, Made.Assumptions) =
          std::tie(Part.Level, Part.Assumptions);
    llvm::copy_if(Part.Edits, std::back_inserter(Made.Edits),
                  [&](auto &E) { return !llvm::is_contained(Made.Edits, E); });
    Sum.Result.Changed.insert_range(Each.Result.Changed);
    llvm::append_range(Sum.Result.Follows, Each.Result.Follows);
    Sum.NeedsPlan |= Each.NeedsPlan;
  }
  std::ranges::stable_sort(Made.Edits, {}, [](const Edit &E) {
    return std::tie(E.File, E.Offset, E.Length);
  });
  if (!Made.Assumptions.empty())
    Made.Justification +=
        "; this assumes that the class's own copy is equal to "
        "its original, and that its destructor only frees it";

  // What is left, and costs most, is the obstacle unless enough is cured.
  double Most = 0;
  std::optional<Note> Obstacle;
  for (const auto &[Wanted, Each] : llvm::zip(Leads, Attempts)) {
    Bill Left = Wanted.Items;
    std::erase_if(Left, [&](auto &Item) { return Cured.contains(Item.first); });
    const std::optional<Note> &Why = Each.Result.Blocker;
    if (Why && !Why->Message.empty() && totalOf(Left) > Most) {
      Most = totalOf(Left);
      Obstacle = Why;
    }
  }
  if (totalOf(Cured) < MinShare * MinorPart ||
      totalOf(Cured) < Most * MinorPart)
    Sum.Result.Blocker = Most >= MinShare ? Obstacle : Note{};
  // Other units may hold what is missing.
  Sum.NeedsPlan |= Most > 0;
  return Sum;
}

Outcome solve(llvm::ArrayRef<Lead> Leads, Workspace &All, Safety Worst,
              double MinShare) {
  Survey Near(All, /*LooksFurther=*/false), Far(All, /*LooksFurther=*/true);
  std::vector<Attempt> Attempts;
  for (const Lead &Each : Leads)
    if (Attempts.emplace_back(attempt(Each, Near)).Result.Blocker)
      Attempts.back() = attempt(Each, Far);
  return combine(Leads, Attempts, Worst, MinShare).Result;
}

bool copiesLargeStruct(const ASTContext &AST) {
  bool Copies = false;
  analysis::forEachStmt(*AST.getTranslationUnitDecl(), [&](const Stmt *S) {
    const auto *E = dyn_cast<Expr>(S);
    Copies |= isa<CXXConstructExpr, ImplicitCastExpr>(S) && E->isPRValue() &&
              (costOfCopying(E->getType(), AST) & OwnCode) && originalOf(E);
  });
  return Copies;
}

/// The innermost loop around all of them, or else the statement of the first.
const Stmt *siteOf(llvm::ArrayRef<const Stmt *> Parts,
                   const arrays::Program &Code) {
  const Stmt *First = Parts.front();
  for (const Stmt *Loop = analysis::bodyOf(First) ? First
                                                  : Code.loopAround(First);
       Loop; Loop = Code.loopAround(Loop))
    if (llvm::all_of(Parts, [&](auto *S) { return Code.encloses(Loop, S); }))
      return Loop;
  return statementAround(First, Code);
}

} // namespace

std::vector<WasteRule::Priced> WasteRule::price(const Bill &All,
                                                const UnitContext &Unit) const {
  TextSpans Spans(Unit.AST.getSourceManager(), Unit.Recorded);
  const auto BillFor = [&](SourceRange Range, unsigned Kinds) {
    const std::optional<TextSpan> Text = Spans.of(Range);
    return Text ? billFor(All, *Text, Kinds) : Bill();
  };
  const double Least = Unit.Opts.MinShare * MinorPart;
  std::vector<Priced> Found;
  std::set<std::pair<std::string, std::string>> Known;
  for (const Stmt *Body : bodiesIn(Own->Code)) {
    if (totalOf(BillFor(Own->Code.functionOf(Body)->getSourceRange(), ~0U)) <
        Least)
      continue;
    for (Spotter *Spot : Spotters)
      for (Waste &Each : spotIn(Body, Spot, *Facts)) {
        Bill Items;
        for (const auto &[Range, Kinds] : Each.Costs)
          Items.merge(BillFor(Range, Kinds));
        if (totalOf(Items) >= Least && totalOf(Items, Each.Needs) > 0 &&
            Known.emplace(keyOf(Each.At, Own->Code), Each.What).second)
          Found.push_back({std::move(Each), std::move(Items), Spot});
      }
  }
  return Found;
}

std::optional<std::vector<std::unique_ptr<Site>>>
WasteRule::ownSites(const UnitContext &Unit) const {
  std::vector<std::unique_ptr<Site>> Sites;
  const Bill All = overheadOf(Unit.Recorded);
  // The index takes a while.
  if (totalOf(All, ~OwnCode) < Unit.Opts.MinShare &&
      !copiesLargeStruct(Unit.AST))
    return Sites;
  Own = std::make_unique<Workspace>();
  Own->add(Unit);
  Facts = std::make_unique<Survey>(*Own, /*LooksFurther=*/false);
  const arrays::Program &Code = Own->Code;

  llvm::MapVector<const Stmt *, std::vector<Priced>> ByNest;
  for (Priced &Each : price(All, Unit)) {
    const Stmt *Nest = siteOf(Each.Seen.At, Code);
    while (const Stmt *Outer = Code.loopAround(Nest))
      Nest = Outer;
    ByNest[Nest].push_back(std::move(Each));
  }
  for (auto &[Nest, Group] : ByNest) {
    Bill Items;
    std::vector<const Stmt *> Parts;
    for (const Priced &Each : Group) {
      Items.insert(Each.Items.begin(), Each.Items.end());
      Parts.push_back(Each.Seen.At);
    }
    const Stmt *Node = siteOf(Parts, Code);
    Sites.push_back(
        std::make_unique<Site>(Site{.Node = Node,
                                    .Function = Code.functionOf(Node),
                                    .Measured = {.Share = totalOf(Items)}}));
    BySite[Node] = std::move(Group);
  }
  return Sites;
}

std::optional<Finding> WasteRule::check(const Site &Hot,
                                        const UnitContext &Unit) const {
  const arrays::Program &Code = Own->Code;
  const std::vector<Priced> &Group = BySite.at(Hot.Node);
  std::vector<Lead> Leads;
  std::vector<Attempt> Attempts;
  std::vector<const Priced *> Real;
  for (const Priced &Each : Group) {
    const Lead Wanted{Each.By,
                      keyOf(Code.functionOf(Each.Seen.At)->getBody(), Code),
                      keyOf(Each.Seen.At, Code), Each.Seen.What, Each.Items};
    Attempt Tried = attempt(Wanted, *Facts);
    if (Tried.Result.Blocker && Tried.Result.Blocker->Message.empty())
      continue;
    Leads.push_back(Wanted);
    Attempts.push_back(std::move(Tried));
    // Of several ways to look at the same time, the first will do.
    if (llvm::none_of(Real, [&](const Priced *Old) {
          return std::ranges::includes(Old->Items, Each.Items) &&
                 Old->By != Each.By;
        }))
      Real.push_back(&Each);
  }
  Bill Items;
  for (const Priced *Each : Real)
    Items.insert(Each->Items.begin(), Each->Items.end());
  const double MinShare = Unit.Opts.MinShare;
  if (totalOf(Items) < MinShare)
    return std::nullopt;

  std::ranges::stable_sort(Real, std::greater(), [](const Priced *Each) {
    return totalOf(Each->Items);
  });
  Finding F = findingAt(Hot, Real.front()->Seen.What);
  F.Share = totalOf(Items);
  std::vector<Subject> Subjects;
  std::set<const Stmt *> Noted;
  for (const Priced *Each : Real) {
    Subjects.emplace_back(*Each->Seen.Subject);
    const bool IsNew = Each->Seen.What != F.Message;
    if (F.Evidence.size() < MaxNotes &&
        Noted.insert(statementAround(Each->Seen.At, Code)).second)
      F.Evidence.push_back(
          Code.noteAt(Each->Seen.At, (IsNew ? Each->Seen.What + ": " : "") +
                                         describe(Each->Items)));
  }

  const bool IsShared =
      Hot.Function->isTemplateInstantiation() &&
      !Unit.AST.getSourceManager().isInMainFile(Hot.Node->getBeginLoc());
  const bool MayAssume = llvm::any_of(Attempts, [](const Attempt &Each) {
    return Each.Result.Blocker || Each.Result.Made.Level == Safety::Assumed;
  });
  for (const Safety Worst : {Safety::Proven, Safety::Assumed}) {
    if (Worst == Safety::Assumed && !MayAssume)
      break;
    Attempt Sum = combine(Leads, Attempts, Worst, MinShare);
    const std::optional<Note> &Blocker = Sum.Result.Blocker;
    if (!Blocker && !Sum.NeedsPlan && !IsShared) {
      F.Fixes.push_back(std::move(Sum.Result.Made));
    } else if (Blocker && (!Unit.Opts.CarriesOutPlans || !Sum.NeedsPlan)) {
      F.Obstacle = Blocker;
    } else {
      F.Fixes.push_back(
          {.Title = Sum.Result.Made.Title,
           .Pending = std::make_shared<arrays::ArrayPlan>(
               Subjects, [Leads, Worst, MinShare](Workspace &All) {
                 return solve(Leads, All, Worst, MinShare);
               })});
    }
  }
  if (!F.Fixes.empty())
    F.Obstacle.reset();
  if (F.Obstacle && F.Obstacle->Message.empty())
    return std::nullopt;
  return F;
}

} // namespace tma::copies

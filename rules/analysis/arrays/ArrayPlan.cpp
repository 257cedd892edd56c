#include "rules/analysis/arrays/ArrayPlan.h"

#include "rules/advice/Locations.h"

using namespace clang;

namespace tma::arrays {

void Workspace::add(const UnitContext &Unit) {
  Units.push_back(&Unit);
  Code.add(Unit.AST);
  Vals = std::make_unique<Values>(Code, Units.front()->AST);
}

const UnitContext &Workspace::unitOf(const Stmt *S) const {
  return **llvm::find_if(Units, [&](const UnitContext *Unit) {
    return &Unit->AST == &Code.contextOf(S);
  });
}

bool Workspace::hasIdentifier(llvm::StringRef Name) const {
  return llvm::any_of(Units, [&](const UnitContext *Unit) {
    return Unit->AST.Idents.find(Name) != Unit->AST.Idents.end();
  });
}

std::vector<const Site *> Workspace::hotSites() const {
  std::vector<const Site *> Hot;
  std::set<std::pair<std::string, const Entity *>> Seen;
  for (const UnitContext *Unit : Units)
    for (const std::unique_ptr<Site> &Each : Unit->Sites)
      if (Each->Measured.Share >= Unit->Opts.MinShare && Each->isLoop() &&
          Code.knows(Each->Node) &&
          Seen.emplace(textKeyOf(Each->Node->getBeginLoc(), Unit->AST),
                       &Code.entity(Each->Function))
              .second)
        Hot.push_back(Each.get());
  return Hot;
}

Outcome conclude(Patch &Text, Fix Made, Entities Changed) {
  Made.Edits = Text.finish().value_or(std::vector<Edit>());
  if (!Made.Assumptions.empty())
    Made.Level = Safety::Assumed;
  return {std::move(Made), std::move(Changed), Text.blocker()};
}

ArrayPlan::ArrayPlan(std::vector<Subject> Subjects, SourcePosition Loop,
                     Work Solve)
    : ArrayPlan(std::move(Subjects), [Loop = std::move(Loop),
                                      Solve =
                                          std::move(Solve)](Workspace &All) {
        std::vector<const Site *> Hot = All.hotSites();
        std::erase_if(Hot, [&](const Site *Each) {
          return positionOf(
                     Each->Node->getBeginLoc(),
                     All.Code.contextOf(Each->Node).getSourceManager()) != Loop;
        });
        return Hot.empty() ? Outcome{.Blocker = Note{}} : Solve(Hot, All);
      }) {}

void ArrayPlan::gather(const UnitContext &Unit) {
  const SourceManager &SM = Unit.AST.getSourceManager();
  Known.clear();
  UnitsByFile[pathOf(SM.getMainFileID(), SM)].push_back(&Unit);
}

const std::deque<ArrayPlan::Build> &ArrayPlan::builds() const {
  const auto Ways = llvm::make_second_range(UnitsByFile);
  while (llvm::any_of(
      Ways, [&](const auto &Each) { return Each.size() > Known.size(); })) {
    auto &[All, Result] = Known.emplace_back();
    for (const std::vector<const UnitContext *> &Each : Ways)
      All.add(*Each[std::min(Known.size(), Each.size()) - 1]);
    Result = Solve(All);
  }
  return Known;
}

std::vector<std::string> ArrayPlan::namesToFollow() const {
  std::vector<std::string> Names;
  for (const Build &Each : builds()) {
    llvm::append_range(Names, Each.All.Code.namesAsked());
    llvm::append_range(Names, Each.Result.Follows);
  }
  return Names;
}

std::optional<Note> ArrayPlan::settle(Fix &Draft) {
  const Fix *Weakest = nullptr;
  for (const Build &Each : builds()) {
    if (Each.Result.Blocker)
      return Each.Result.Blocker;
    if (!Weakest || Each.Result.Made.Level > Weakest->Level)
      Weakest = &Each.Result.Made;
  }
  if (!Weakest)
    return Note{};
  Draft.Title = Weakest->Title;
  Draft.Level = Weakest->Level;
  Draft.Justification = Weakest->Justification;
  Edits = Weakest->Edits;
  for (const Build &Each : builds()) {
    const Fix &Made = Each.Result.Made;
    for (const std::string &Name : Made.Assumptions)
      if (!llvm::is_contained(Draft.Assumptions, Name))
        Draft.Assumptions.push_back(Name);
    // What an assertion proves in one build, the others test.
    llvm::copy_if(Made.Edits, std::back_inserter(Edits), [&](const Edit &New) {
      return Made.Level == Weakest->Level ||
             llvm::none_of(Weakest->Edits, [&](const Edit &Old) {
               return Old.File == New.File && Old.Offset == New.Offset &&
                      Old.Length == New.Length;
             });
    });
  }
  return std::nullopt;
}

UnitEdits ArrayPlan::edit(const UnitContext &Unit) {
  UnitEdits Result{Edits};
  for (const Build &Way : builds())
    for (const Entity *Each : Way.Result.Changed)
      for (const ValueDecl *D : Each->Declarations)
        if (&D->getASTContext() == &Unit.AST && D->getIdentifier())
          Result.Changed.push_back(D);
  return Result;
}

std::vector<Subject> subjectsOf(const Entities &Holders) {
  std::vector<Subject> All;
  for (const Entity *Each : Holders)
    All.emplace_back(Each->decl());
  return All;
}

std::string listOf(const Entities &Holders) {
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      Names;
  for (const Entity *Each : Holders)
    Names.insert("'" + Each->name() + "'");
  return Names.size() < 2
             ? llvm::join(Names, "")
             : llvm::join(llvm::drop_end(Names), ", ") + " and " + Names.back();
}

} // namespace tma::arrays

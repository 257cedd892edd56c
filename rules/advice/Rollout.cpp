#include "rules/advice/Rollout.h"

#include "rules/advice/Locations.h"
#include "rules/advice/UserCodeVisitor.h"

using namespace clang;
using llvm::sys::path::filename;

namespace tma {
namespace {

/// More would take many minutes to parse.
constexpr size_t MaxUnits = 256;
/// More would take gigabytes to hold.
constexpr size_t MaxKeptUnits = 32;

bool isExported(const NamedDecl &D) {
  return D.isExternallyVisible() && D.getVisibility() != HiddenVisibility;
}

/// Finds a function or variable that the unit exports with a record in its
/// type.
class ExportSearch : public UserCodeVisitor {
public:
  explicit ExportSearch(const RecordDecl &Record)
      : UserCodeVisitor(Record.getASTContext()), Record(Record) {
    TraverseAST(AST);
  }

  const NamedDecl *Found = nullptr;

  bool VisitFunctionDecl(const FunctionDecl *D) override {
    if (D->doesThisDeclarationHaveABody() && !D->isInlined() &&
        !D->isTemplated() && !D->isTemplateInstantiation())
      consider(*D);
    return !Found;
  }
  bool VisitVarDecl(const VarDecl *D) override {
    if (D->isFileVarDecl() && D->isThisDeclarationADefinition())
      consider(*D);
    return !Found;
  }

private:
  void consider(const ValueDecl &D) {
    const auto *Class = dyn_cast<RecordDecl>(D.getDeclContext());
    if (isExported(D) &&
        (reaches(D.getType(), Record) ||
         (Class && reaches(AST.getCanonicalTagType(Class), Record))))
      Found = &D;
  }

  const RecordDecl &Record;
};

/// What makes a change of \p D visible from outside a shared library.
const NamedDecl *exporterOf(const NamedDecl &D) {
  const auto *Record = dyn_cast<RecordDecl>(
      isa<FieldDecl>(D) ? cast<Decl>(D.getDeclContext()) : &D);
  if (Record)
    return D.getASTContext().getSourceManager().isInMainFile(
               Record->getLocation())
               ? nullptr
               : ExportSearch(*Record).Found;
  const auto *Symbol =
      isa<ParmVarDecl>(D) ? dyn_cast<FunctionDecl>(D.getDeclContext()) : &D;
  return Symbol && isExported(*Symbol) ? Symbol : nullptr;
}

} // namespace

UnitList Rollout::widen() {
  const size_t Known = Units.size();
  const auto Add = [&](const UnitList &More) {
    for (const CodeUnit *Unit : More)
      if (!llvm::is_contained(Units, Unit))
        Units.push_back(Unit);
  };
  std::vector<std::string> Names;
  if (Known != 0)
    Names = Steps.namesToFollow();
  for (const Subject &Each : Steps.Subjects) {
    if (Known == 0)
      Add(Code.unitsIncluding(Each.Where.File));
    if (Each.HasLinkage)
      Names.push_back(Each.Name);
  }
  for (const std::string &Name : Names)
    if (Followed.insert(Name).second)
      Add(Code.unitsMentioning(Name, Units));

  const Subject &First = Steps.Subjects.front();
  if (Units.empty() || !Code.isOwn(First.Where.File))
    block({First.Where, static_cast<unsigned>(First.Name.size()),
           "'" + First.Name +
               "' is generated or a third party's, so the change belongs where "
               "it comes from"});
  if (Units.size() > (keepsUnits() ? MaxKeptUnits : MaxUnits))
    block(llvm::formatv("{0} files can see '{1}', which is too many to check",
                        Units.size(), First.Name));
  return Blocker ? UnitList()
                 : UnitList(Units.begin() + ptrdiff_t(Known), Units.end());
}

void Rollout::settle() {
  if (std::optional<Note> Reason = Steps.settle(Draft))
    block(std::move(*Reason));
}

void Rollout::edit(const CodeUnit &Unit, const UnitContext &Context,
                   const UnseenCode &Unseen) {
  UnitEdits Made = Steps.edit(Context);
  for (const Subject &Each : Steps.Subjects)
    if (const NamedDecl *D = Each.in(Context.AST))
      Made.Changed.push_back(D);
  if (!Made.Blocker)
    Made.Blocker =
        Unseen.useOf(Made.Changed, Steps.keepsFieldAccesses(), Units);
  if (Made.Blocker)
    return block(std::move(*Made.Blocker));
  for (const NamedDecl *D : Made.Changed)
    checkPrivacy(Unit, *D);
  merge(Made.Edits);
}

void Rollout::checkPrivacy(const CodeUnit &Unit, const NamedDecl &Changed) {
  if (!Publicity.empty())
    return;
  const std::string File = Subject(Changed).Where.File;
  if (Code.isInstalled(File))
    Publicity = filename(File).str() + " is installed";
  else if (const NamedDecl *Symbol =
               Unit.IsInSharedLibrary ? exporterOf(Changed) : nullptr)
    Publicity = "a shared library exports '" + nameOf(*Symbol) + "'";
}

void Rollout::merge(llvm::ArrayRef<Edit> Edits) {
  const size_t FromOtherUnits = Draft.Edits.size();
  for (const Edit &New : Edits) {
    std::vector<size_t> &Here = Places[{New.File, New.Offset}];
    if (llvm::any_of(Here, [&](size_t I) { return Draft.Edits[I] == New; }))
      continue;
    // Nothing says in which order the insertions of two units would go.
    if (New.Length == 0 && llvm::any_of(Here, [&](size_t I) {
          return I < FromOtherUnits && Draft.Edits[I].Length == 0 &&
                 !llvm::is_contained(Edits, Draft.Edits[I]);
        }))
      block("the files that include " + filename(New.File) +
            " need different edits of it");
    Here.push_back(Draft.Edits.size());
    Draft.Edits.push_back(New);
  }
}

void Rollout::finish() {
  std::ranges::stable_sort(Draft.Edits, {}, [](const Edit &E) {
    return std::tie(E.File, E.Offset, E.Length);
  });
  for (const auto &[First, Next] :
       llvm::zip(Draft.Edits, llvm::drop_begin(Draft.Edits, !edits().empty())))
    if (First.File == Next.File && First.Offset + First.Length > Next.Offset)
      block("one piece of " + filename(First.File) +
            " is compiled in several ways, which need different edits");
  if (Draft.Edits.empty())
    block("there is nothing to change");
  if (!Publicity.empty()) {
    Draft.Assumptions.push_back(PrivateLayout.str());
    Draft.Justification += "; but " + Publicity +
                           ", so this assumes that no other project relies on "
                           "the layout";
  }
  if (!Draft.Assumptions.empty())
    Draft.Level = Safety::Assumed;
}

void Rollout::block(Note Reason) {
  if (!Blocker)
    Blocker = std::move(Reason);
}

} // namespace tma

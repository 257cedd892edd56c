#include "rules/advice/Advise.h"

#include "rules/advice/Locations.h"
#include "rules/advice/Rule.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/GlobPattern.h"

using namespace clang;

namespace tma {
namespace {

/// The last glob that matches decides.
bool isSelected(llvm::StringRef Name, llvm::StringRef Globs) {
  bool Selected = false;
  for (llvm::StringRef Glob : llvm::split(Globs, ',')) {
    Glob = Glob.trim();
    const bool Excludes = Glob.consume_front("-");
    Glob.consume_front("tma-");
    const auto Pattern =
        llvm::expectedToOptional(llvm::GlobPattern::create(Glob));
    if (Pattern && Pattern->match(Name))
      Selected = !Excludes;
  }
  return Selected;
}

std::optional<Finding> checkAll(const Rule &R,
                                llvm::ArrayRef<const Site *> Instantiations,
                                const UnitContext &Unit) {
  std::vector<std::optional<Finding>> Each;
  for (const Site *S : Instantiations)
    Each.push_back(R.check(*S, Unit));
  const auto First = llvm::find_if(Each, llvm::identity());
  if (First == Each.end())
    return std::nullopt;
  Finding Merged = **First;
  for (const std::optional<Finding> &Other : Each)
    if (&Other != &*First)
      keepCommonFixes(Merged, Other);
  return Merged;
}

bool isInSharedTemplate(const Site &S, const SourceManager &SM) {
  if (SM.isInMainFile(S.Node->getBeginLoc()))
    return false;
  for (const DeclContext *Scope = S.Function; Scope; Scope = Scope->getParent())
    if (const auto *Function = dyn_cast<FunctionDecl>(Scope))
      if (Function->isTemplateInstantiation())
        return true;
  return false;
}

using SiteList = llvm::ArrayRef<std::unique_ptr<Site>>;

auto hotByText(SiteList Sites, double MinShare) {
  llvm::MapVector<SourceRange, std::vector<const Site *>> ByText;
  for (const auto &S : Sites)
    if (S->Measured.Share >= MinShare)
      ByText[S->Node->getSourceRange()].push_back(S.get());
  return ByText;
}

std::vector<Finding> runRules(SiteList Sites, const UnitContext &Unit) {
  std::vector<Finding> Found;
  for (const RuleRegistry::entry &Entry : RuleRegistry::entries()) {
    if (!isSelected(Entry.getName(), Unit.Opts.Rules))
      continue;
    const std::unique_ptr<Rule> R = Entry.instantiate();
    const auto Own = R->ownSites(Unit);
    for (const auto &[Text, Instantiations] :
         hotByText(Own ? SiteList(*Own) : Sites, Unit.Opts.MinShare)) {
      const Site &First = *Instantiations.front();
      if (!Own && !First.isLoop() && !R->checksLooplessSites())
        continue;
      if (std::optional<Finding> F = checkAll(*R, Instantiations, Unit)) {
        F->Rule = Entry.getName();
        F->SharedTemplate =
            isInSharedTemplate(First, Unit.AST.getSourceManager()) &&
            !llvm::all_of(F->Fixes, std::mem_fn(&Fix::Pending));
        Found.push_back(std::move(*F));
      }
    }
  }
  return Found;
}

void reducePlansToNote(Finding &F) {
  const auto Planned = llvm::find_if(F.Fixes, std::mem_fn(&Fix::Pending));
  if (Planned == F.Fixes.end())
    return;
  const Note Hint{F.Where, 0,
                  "to " + Planned->Title +
                      " may take edits in other files; `tma-advise --fix` "
                      "checks and makes them"};
  llvm::erase_if(F.Fixes, std::mem_fn(&Fix::Pending));
  if (F.Fixes.empty())
    F.Obstacle = Hint;
}

std::vector<Finding> bestFindings(SiteList Sites, const UnitContext &Unit) {
  std::vector<Finding> Found = runRules(Sites, Unit);
  llvm::stable_sort(Found, [](const Finding &A, const Finding &B) {
    return std::pair(A.safety(), -A.Share) < std::pair(B.safety(), -B.Share);
  });
  // Several loops of one nest may each lead a rule to that nest.
  std::vector<Finding> Best;
  for (Finding &F : Found)
    if (llvm::none_of(Best, [&](const Finding &B) {
          return B.Rule == F.Rule && B.overlaps(F);
        }))
      Best.push_back(std::move(F));
  llvm::stable_sort(Best, [](const Finding &A, const Finding &B) {
    return A.Share > B.Share;
  });

  if (!Unit.Opts.CarriesOutPlans)
    llvm::for_each(Best, reducePlansToNote);
  if (Unit.AST.getDiagnostics().hasErrorOccurred())
    for (Finding &F : Best)
      withdrawFixes(F, {F.Where, 0,
                        "the file has errors, so no edit can be proven safe"});
  return Best;
}

} // namespace

std::vector<Finding> advise(ASTContext &Context, const Profile &P,
                            const Options &Opts) {
  const auto Sites = findSites(Context, P);
  return bestFindings(Sites, contextOf(Context, P, Opts, Sites));
}

void confirm(Finding &F, ASTContext &Other, const Profile &P,
             const Options &Opts) {
  const auto Sites = findSites(Other, P);
  const UnitContext Unit = contextOf(Other, P, Opts, Sites);
  std::optional<std::vector<std::unique_ptr<Site>>> Own;
  for (const RuleRegistry::entry &Entry : RuleRegistry::entries())
    if (Entry.getName() == F.Rule)
      Own = Entry.instantiate()->ownSites(Unit);
  const bool IsInstantiated =
      llvm::any_of(Own ? *Own : Sites, [&](const auto &S) {
        return positionOf(S->Node->getBeginLoc(), Other.getSourceManager()) ==
               F.Where;
      });
  if (!IsInstantiated)
    return;
  std::optional<Finding> Same;
  for (Finding &Theirs : bestFindings(Sites, Unit))
    if (Theirs.Rule == F.Rule && Theirs.Where == F.Where)
      Same = std::move(Theirs);
  keepCommonFixes(F, Same);
}

std::vector<RuleDescription> describeRules(llvm::StringRef Globs) {
  std::vector<RuleDescription> Rules;
  for (const RuleRegistry::entry &Entry : RuleRegistry::entries())
    if (isSelected(Entry.getName(), Globs))
      Rules.push_back({Entry.getName().str(), Entry.getDesc().str(),
                       Entry.instantiate()->explanation().str()});
  std::ranges::sort(Rules, {}, &RuleDescription::Name);
  return Rules;
}

} // namespace tma

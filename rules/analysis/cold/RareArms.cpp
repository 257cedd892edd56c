#include "rules/analysis/cold/RareArms.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/cold/Fetching.h"

#include "llvm/ADT/MapVector.h"

using namespace clang;

namespace tma::cold {
namespace {

/// The rare arm gets slower, and is compiled for size.
constexpr double RareOdds = 0.02;
constexpr double MinRuns = 50;

} // namespace

std::vector<Note> RareArms::notes(const ASTContext &AST) const {
  constexpr size_t MaxNotes = 3;
  std::vector<Note> Notes;
  for (const RareArm &Each : llvm::ArrayRef(Arms).take_front(MaxNotes))
    Notes.push_back(noteAt(Each.If->getCond()->getSourceRange(),
                           llvm::formatv("held in {0:N} of {1:N} traced runs",
                                         uint64_t(Each.Went.Held),
                                         uint64_t(Each.Went.runs())),
                           AST));
  return Notes;
}

std::vector<RareArms>
findRareArms(const UnitContext &Unit,
             llvm::function_ref<bool(const RareArm &)> IsWanted) {
  if (!frontendLossOf(Unit.Recorded))
    return {};
  const SourceManager &SM = Unit.AST.getSourceManager();
  llvm::MapVector<FileID, RareArms> ByFile;
  llvm::DenseSet<SourceLocation> Done, Counted;
  BranchesByFunction Evidence;
  for (const auto &Each : findDecisions(Unit, [](const Stmt &S) {
         const auto *If = dyn_cast<IfStmt>(&S);
         return If && If->getIfLoc().isFileID() &&
                If->getStatementKind() == IfStatementKind::Ordinary;
       })) {
    const auto *If = cast<IfStmt>(Each->Node);
    if (!Done.insert(If->getIfLoc()).second)
      continue;
    const Branches &Seen = Evidence.at(*Each, Unit);
    const std::optional<Outcomes> Went = Seen.outcomesOf(*If->getCond());
    if (!Went || Went->runs() < MinRuns ||
        std::min(Went->odds(), 1 - Went->odds()) > RareOdds)
      continue;
    const Outcomes Jumps = Seen.jumpsOf(*If->getCond());
    const RareArm Found{If, Each->Function, *Went,
                        Jumps.runs() > Went->runs() / 2};
    if (!IsWanted(Found))
      continue;
    RareArms &InFile = ByFile[SM.getFileID(If->getIfLoc())];
    InFile.Arms.push_back(Found);
    if (Counted.insert(Each->Function->getBody()->getBeginLoc()).second)
      InFile.Share = std::min(InFile.Share + Each->Measured.Share, 1.0);
  }
  std::vector<RareArms> Files;
  for (RareArms &Each : llvm::make_second_range(ByFile)) {
    std::ranges::stable_sort(Each.Arms, std::greater(),
                             [](const RareArm &A) { return A.Went.runs(); });
    Files.push_back(std::move(Each));
  }
  return Files;
}

} // namespace tma::cold

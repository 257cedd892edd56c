#include "rules/advice/Finding.h"

namespace tma {

void withdrawFixes(Finding &F, Note Reason) {
  F.Fixes.clear();
  F.Obstacle = std::move(Reason);
}

void keepCommonFixes(Finding &F, const std::optional<Finding> &Other) {
  if (F.Fixes.empty())
    return;
  std::vector<Fix> Common;
  for (const Fix &Ours : F.Fixes) {
    if (Ours.Pending)
      Common.push_back(Ours);
    for (const Fix &Theirs :
         Other ? llvm::ArrayRef(Other->Fixes) : llvm::ArrayRef<Fix>())
      if (!Ours.Pending && Ours.Edits == Theirs.Edits) {
        Fix Weaker = Theirs.Level > Ours.Level ? Theirs : Ours;
        for (const Fix *Either : {&Ours, &Theirs})
          for (const std::string &Name : Either->Assumptions)
            if (!llvm::is_contained(Weaker.Assumptions, Name))
              Weaker.Assumptions.push_back(Name);
        Common.push_back(std::move(Weaker));
      }
  }
  F.Fixes = std::move(Common);
  if (!F.Fixes.empty())
    return;
  F.Obstacle = Other && Other->Obstacle
                   ? *Other->Obstacle
                   : Note{F.Where, 0, "the edit would have to be another"};
  F.Obstacle->Message =
      "this code is also compiled with other types or flags, and there " +
      F.Obstacle->Message;
}

} // namespace tma

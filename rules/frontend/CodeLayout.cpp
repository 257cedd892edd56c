// Takes cold code out from between the hot, and points to `optimize`, which
// lays out the whole binary.
//
// Before:  if (bad) { fprintf(stderr, ...); dump(id); return -1; }
// After:   if (bad) { decode_cold(id); return -1; }
#include "profiler/profile/UserCode.h"
#include "rules/advice/Rule.h"
#include "rules/advice/TextSpan.h"
#include "rules/analysis/cold/Fetching.h"
#include "rules/analysis/cold/Outline.h"

#include "clang/AST/Stmt.h"

using namespace clang;
using namespace tma::cold;

namespace tma {
namespace {

constexpr llvm::StringLiteral Pointer =
    "`tma-advise optimize -o BINARY PROGRAM` puts the hot blocks and functions "
    "of the whole program together, with no change to its source";

/// Where advice on the whole program goes, so that only one unit gives it: the
/// busiest function among those whose units are sure to be looked at.
const Frame *centreOf(const Profile &P, double MinShare) {
  struct Tally {
    uint64_t Own = 0, WithCallees = 0;
    const Frame *At = nullptr;
  };
  std::map<uint32_t, Tally> Functions;
  std::vector<uint64_t> Below(P.Stacks.size());
  for (size_t Index = P.Stacks.size(); Index-- > 0;) {
    const StackNode &Node = P.Stacks[Index];
    Below[Index] += Node.Samples;
    if (Node.Caller != NoIndex)
      Below[Node.Caller] += Below[Index];
    const Instruction *I = P.instructionAt(Node.Code);
    if (const Frame *At = I ? userFrame(P, *I) : nullptr) {
      Tally &Sum = Functions[At->Function];
      Sum = {Sum.Own + Node.Samples, Sum.WithCallees + Below[Index], At};
    }
  }
  const auto Busiest =
      std::ranges::max_element(Functions, {}, [&](const auto &Each) {
        return std::pair(double(Each.second.WithCallees) >=
                             MinShare * double(P.totalSamples()),
                         Each.second.Own);
      });
  return Busiest == Functions.end() ? nullptr : Busiest->second.At;
}

class CodeLayout final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(A program whose hot code outgrows the instruction cache waits for instructions.
Error handling and other cold code make that worse, by lying between the hot.

The rule fires only if the program waits so at least a fifth of the time. It
marks as cold the functions that only rare arms call, and moves large rare arms
into cold functions of their own, which compilers keep in another section.

    if (bad) {                              if (bad) {
      fprintf(stderr, ...); dump(id);  ->     decode_cold(id);
      return -1;                              return -1;
    }                                       }

The order of the hot blocks and functions is beyond an edit of the source. For
that, run `tma-advise optimize`.
)";
  }

  std::optional<std::vector<std::unique_ptr<Site>>>
  ownSites(const UnitContext &Unit) const override {
    std::vector<std::unique_ptr<Site>> Sites;
    const std::optional<Figure> Loss = frontendLossOf(Unit.Recorded);
    if (!Loss)
      return Sites;
    for (RareArms &InFile : findRareArms(Unit, [](const RareArm &Rare) {
           return Rare.arm() && !isKnownToBeCold(Rare.arm());
         }))
      if (std::vector<Edit> Edits = outline(InFile.Arms, Unit.AST);
          !Edits.empty() && InFile.Share >= Unit.Opts.MinShare) {
        Sites.push_back(std::make_unique<Site>(InFile.site()));
        Found[Sites.back().get()] = {std::move(InFile), std::move(Edits)};
      }

    const Frame *Centre = centreOf(Unit.Recorded, Unit.Opts.MinShare);
    if (!Sites.empty() || !Centre)
      return Sites;
    TextSpans Spans(Unit.AST.getSourceManager(), Unit.Recorded);
    Sites = findDecisions(Unit, [&](const Stmt &S) {
      const auto Span =
          isa<CompoundStmt>(S) ? Spans.of(S.getSourceRange()) : std::nullopt;
      return Span && Span->contains(*Centre);
    });
    Sites.resize(std::min<size_t>(Sites.size(), 1));
    for (const auto &Each : Sites)
      Each->Measured.Share = Loss->Share;
    return Sites;
  }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    Finding F =
        findingAt(Hot, llvm::join(describeFetching(Unit.Recorded), "; "));
    const auto Own = Found.find(&Hot);
    if (Own == Found.end()) {
      F.Obstacle = {F.Where, 0, Pointer.str()};
      return F;
    }
    const auto &[InFile, Edits] = Own->second;
    F.Evidence = InFile.notes(Unit.AST);
    F.Evidence.push_back({F.Where, 0, Pointer.str()});
    F.Fixes = {{.Title = "move the code of rare arms out of the hot functions",
                .Justification = "the same statements run, in functions that "
                                 "are marked as cold",
                .Edits = Edits}};
    return F;
  }

  mutable std::map<const Site *, std::pair<RareArms, std::vector<Edit>>> Found;
};

const RuleRegistry::Add<CodeLayout>
    Entry("code-layout", "Move cold code away from the hot, or run `optimize`");

} // namespace
} // namespace tma

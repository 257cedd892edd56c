// Asks of a real project which of its records could be changed, whether or not
// that would pay, so that the edits can be tried against the project's tests.
//
//   layout-census PROGRAM RULES
//
// The rules get made-up profiles in which every loop waits for memory. Besides,
// every record's fields are reversed as far as field-reorder's analyses allow.
// It prints a line of JSON for each outcome.
#include "advisor/analyze/ProjectCode.h"
#include "advisor/project/discover/BinaryInfo.h"
#include "rules/advice/UserCodeVisitor.h"
#include "rules/analysis/layout/ReorderPlan.h"
#include "tests/rules/MadeUpProfile.h"

#include "llvm/Support/JSON.h"

using namespace clang;
using namespace tma;
using namespace tma::analysis;

namespace {

class Reversal final : public ReorderPlan {
public:
  explicit Reversal(const RecordDecl &Record) : ReorderPlan(Record) {
    for (const FieldDecl *Field : Record.fields())
      LastFirst.insert(
          LastFirst.begin(),
          {1, RecordWalk::Order::Linked, {Field->getFieldIndex()}});
  }

private:
  std::vector<Demand> demands() const override { return LastFirst; }
  std::string titleFor(const Packed &Old, const Packed &New) const override {
    return New.Order == Old.Order ? "" : "reverse the fields";
  }

  std::vector<Demand> LastFirst;
};

class RecordCollector : public UserCodeVisitor {
public:
  RecordCollector(const ASTContext &AST, std::vector<Finding> &Findings)
      : UserCodeVisitor(AST), Findings(Findings) {}

  bool VisitRecordDecl(const RecordDecl *D) override {
    if (!D->isCompleteDefinition() || D->isDependentContext() || D->isUnion() ||
        nameOf(*D).empty() || llvm::range_size(D->fields()) < 2)
      return true;
    const Subject Record(patternOf(*D));
    if (!llvm::is_contained(
            llvm::map_range(Findings, std::mem_fn(&Finding::Where)),
            Record.Where))
      Findings.push_back(
          {.Rule = "any-order",
           .Where = Record.Where,
           .Map = StructMap{Record.Name},
           .Fixes = {{.Pending = std::make_shared<Reversal>(*D)}}});
    return true;
  }

private:
  std::vector<Finding> &Findings;
};

void print(const Finding &F) {
  llvm::json::Object Line{{"rule", F.Rule},
                          {"file", F.Where.File},
                          {"line", F.Where.Line},
                          {"type", F.Map ? F.Map->Name : ""}};
  if (F.Fixes.empty() && F.Obstacle) {
    Line["blocker"] = F.Obstacle->Message;
    Line["at"] = llvm::formatv("{0}:{1}", F.Obstacle->Where.File,
                               F.Obstacle->Where.Line);
  } else if (!F.Fixes.empty()) {
    llvm::json::Array Edits;
    for (const Edit &E : F.Fixes.front().Edits)
      Edits.push_back(
          llvm::json::Array{E.File, E.Offset, E.Length, llvm::toHex(E.Text)});
    Line["edits"] = std::move(Edits);
    Line["assumes"] = F.Fixes.front().Assumptions;
  }
  llvm::outs() << llvm::json::Value(std::move(Line)) << "\n";
}

} // namespace

int main(int Argc, const char **Argv) {
  if (Argc != 3) {
    llvm::errs() << "usage: layout-census PROGRAM RULES\n";
    return 2;
  }
  const llvm::ExitOnError Check;
  const Project Proj = Check(Project::discover({std::string(Argv[1])}));
  const AnalysisOptions Opts{.Advice = {.Rules = Argv[2], .MinShare = 1e-9}};
  SourceTexts Sources;
  // Each unit is parsed once, however much memory that takes.
  ProjectCode Code(Proj, Opts, Sources, /*MaxCachedUnits=*/SIZE_MAX);

  std::vector<ParsedCode> Units;
  std::vector<const ASTContext *> Contexts;
  std::vector<Finding> Findings;
  for (const BinaryInfo &Binary : Proj.binaries())
    for (const UnitInfo &Unit : Binary.Units) {
      const ASTContext &AST =
          Units.emplace_back(Check(Code.parse(Unit.Main.Path))).AST;
      Contexts.push_back(&AST);
      RecordCollector(AST, Findings).TraverseAST(AST);
    }
  const Profile P = madeUpProfile(Contexts, MadeUpWalk::Records);
  for (const ParsedCode &Unit : Units)
    llvm::append_range(Findings, advise(Unit.AST, P, Unit.Opts));
  carryOutPlans(Findings, Code, P);
  llvm::for_each(Findings, print);
}

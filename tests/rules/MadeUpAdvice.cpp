// Runs the rules on a file with a made-up profile, in which every loop is hot
// and every innermost one has the same pattern. Tests can then put many cases
// into one file, and show that a rule follows the profile by giving it another.
//
// It prints a line for each finding, and can write the file with fixes applied.
#include "advisor/edit/Edits.h"
#include "rules/advice/Advise.h"
#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/Frontend/ASTUnit.h"
#include "clang/Tooling/CompilationDatabase.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/Support/CommandLine.h"

using namespace clang;
using namespace tma::analysis;
using namespace tma;
namespace cl = llvm::cl;

namespace {

enum class Walk { Columns, Rows, Small };

AccessPattern patternOf(Walk Kind) {
  if (Kind == Walk::Rows)
    return {AccessPattern::Shape::Sequential, true, false, 4, 64, 16 << 10};
  if (Kind == Walk::Small)
    return {AccessPattern::Shape::Strided, true, false, 128, 4, 4 << 10};
  return {AccessPattern::Shape::Strided, true, false, 16 << 10, 4, 64 << 20};
}

bool isInnermost(const Stmt *Loop) {
  bool HasLoop = false;
  forEachStmt(bodyOf(Loop),
              [&](const Stmt *S) { HasLoop |= bodyOf(S) != nullptr; });
  return !HasLoop;
}

Profile madeUpProfile(const ASTContext &AST, Walk Kind) {
  const SourceManager &SM = AST.getSourceManager();
  Profile P;
  P.Files.push_back({pathOf(SM.getMainFileID(), SM),
                     hashSource(SM.getBufferData(SM.getMainFileID()))});
  tma::Module &Code = P.Modules.emplace_back();
  const auto AddInstruction = [&](const Stmt *S) -> Instruction & {
    const SourcePosition At = positionOf(S->getBeginLoc(), SM);
    Instruction &Added = Code.Instructions[Code.Instructions.size()];
    Added = {.Frames = {{NoIndex, 0, At.Line, At.Column}},
             .Loop = static_cast<uint32_t>(Code.Loops.size() - 1)};
    return Added;
  };
  forEachStmt(*AST.getTranslationUnitDecl(), [&](const Stmt *Loop) {
    if (!bodyOf(Loop) || !isInnermost(Loop) ||
        !SM.isInMainFile(SM.getExpansionLoc(Loop->getBeginLoc())))
      return;
    const uint64_t Latch = Code.Instructions.size();
    Code.Loops.push_back({.Latch = Latch});
    AddInstruction(Loop);
    P.Stacks.push_back({.Code = {0, Latch}, .Samples = 1});
    forEachStmt(bodyOf(Loop), [&](const Stmt *S) {
      if (isa<ArraySubscriptExpr, CallExpr, UnaryOperator>(S))
        AddInstruction(S).Accesses = {patternOf(Kind)};
    });
  });
  return P;
}

llvm::StringRef nameOf(Safety Level) {
  constexpr std::array Names{"proven", "guarded", "assumed", "advice"};
  return Names.at(static_cast<size_t>(Level));
}

} // namespace

int main(int Argc, const char **Argv) {
  const cl::opt<std::string> File(cl::Positional, cl::Required);
  const cl::opt<std::string> Output("o", cl::desc("The fixed file"));
  const cl::opt<unsigned> Candidate("candidate", cl::desc("Which fix to take"));
  const cl::opt<bool> Assume("assume", cl::desc("Apply assumed fixes too"));
  const cl::opt<Walk> Kind(
      "walk",
      cl::values(clEnumValN(Walk::Columns, "columns", "Large, strided"),
                 clEnumValN(Walk::Rows, "rows", "Sequential"),
                 clEnumValN(Walk::Small, "small", "Strided, but cached")));
  const std::vector<std::string> Flags(
      std::min(std::find(Argv, Argv + Argc, llvm::StringRef("--")) + 1,
               Argv + Argc),
      Argv + Argc);
  Argc = static_cast<int>(std::find(Argv, Argv + Argc, llvm::StringRef("--")) -
                          Argv);
  cl::ParseCommandLineOptions(Argc, Argv);

  std::vector<std::string> Arguments{"-w", "-resource-dir=" TMA_RESOURCE_DIR};
  llvm::append_range(Arguments, Flags);
  const tooling::FixedCompilationDatabase Commands(".", Arguments);
  std::vector<std::unique_ptr<ASTUnit>> Units;
  if (tooling::ClangTool(Commands, {File.getValue()}).buildASTs(Units) != 0)
    return 1;
  ASTContext &AST = Units.front()->getASTContext();

  std::vector<Finding> Findings = advise(
      AST, madeUpProfile(AST, Kind),
      {.MinShare = 1e-9,
       .StrictAliasing = !llvm::is_contained(Flags, "-fno-strict-aliasing")});
  std::ranges::sort(Findings, {},
                    [](const Finding &F) { return F.Where.Line; });
  std::vector<Edit> Edits;
  for (const Finding &F : Findings) {
    if (F.Fixes.empty()) {
      llvm::outs() << F.Where.Line << ": advice: " << F.Obstacle->Message
                   << "\n";
      continue;
    }
    const Fix &Chosen =
        F.Fixes[std::min<size_t>(Candidate, F.Fixes.size() - 1)];
    llvm::outs() << F.Where.Line << ": " << nameOf(Chosen.Level) << ": "
                 << Chosen.Title << ": " << Chosen.Justification << "\n";
    // Several fixes may add the same #include.
    if (Assume || Chosen.Level != Safety::Assumed)
      llvm::copy_if(
          Chosen.Edits, std::back_inserter(Edits),
          [&](const Edit &E) { return !llvm::is_contained(Edits, E); });
  }
  if (Output.empty())
    return 0;
  const SourceManager &SM = AST.getSourceManager();
  const llvm::ExitOnError Check;
  const std::string Fixed =
      Check(applyEdits(SM.getBufferData(SM.getMainFileID()), Edits));
  Check(llvm::writeToOutput(Output, [&](llvm::raw_ostream &OS) {
    OS << Fixed;
    return llvm::Error::success();
  }));
}

// Runs the rules on the files of a program with a made-up profile. Tests can
// then put many cases into one file, and show that a rule follows the profile
// by giving it another.
//
// It prints a line for each finding, and can write the files with the fixes.
#include "advisor/edit/Edits.h"
#include "rules/advice/Advise.h"
#include "rules/advice/Codebase.h"
#include "tests/rules/MadeUpProfile.h"

#include "clang/Frontend/ASTUnit.h"
#include "clang/Tooling/CompilationDatabase.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/Support/CommandLine.h"

using namespace clang;
using namespace tma;
namespace cl = llvm::cl;

namespace {

/// Files that are linked into one program.
class Program final : public Codebase {
public:
  Program(llvm::ArrayRef<std::string> Files, std::vector<std::string> Flags,
          Options Opts)
      : Flags(std::move(Flags)), Opts(std::move(Opts)) {
    llvm::append_values(this->Flags, "-w", "-resource-dir=" TMA_RESOURCE_DIR,
                        "-Xclang", "-detailed-preprocessing-record");
    for (const std::string &File : Files)
      Units.push_back({File});
  }

  std::vector<CodeUnit> Units;

  UnitList unitsIncluding(llvm::StringRef File) override {
    return unitsWith(
        [&](llvm::StringRef Path, llvm::StringRef) { return Path == File; });
  }

  UnitList unitsMentioning(llvm::StringRef Name, const UnitList &) override {
    return unitsWith([&](llvm::StringRef Path, llvm::StringRef Text) {
      return isOwn(Path) && (Name == "*" || Text.contains(Name));
    });
  }

  llvm::Expected<ParsedCode> parse(const CodeUnit &Unit) override {
    std::shared_ptr<ASTUnit> Parsed = Originals.lookup(&Unit);
    if (!Parsed) {
      if (llvm::Error Failure = build(Unit, {}).moveInto(Parsed))
        return Failure;
      Originals[&Unit] = Parsed;
    }
    return ParsedCode{Parsed->getASTContext(), Parsed->getPreprocessor(), Opts,
                      "", Parsed};
  }

  llvm::Error tryEdits(const CodeUnit &Unit,
                       llvm::ArrayRef<Edit> Edits) override {
    const auto Changes = llvm::ExitOnError()(changesOf(Edits));
    return build(Unit, Changes).takeError();
  }

  bool isOwn(llvm::StringRef File) override {
    return !File.starts_with("/usr/");
  }
  bool isInstalled(llvm::StringRef) override { return false; }
  std::string nameOf(llvm::StringRef File) const override {
    return llvm::sys::path::filename(File).str();
  }

private:
  UnitList
  unitsWith(llvm::function_ref<bool(llvm::StringRef, llvm::StringRef)> Test) {
    UnitList Found;
    for (const CodeUnit &Unit : Units) {
      const SourceManager &SM = Originals.at(&Unit)->getSourceManager();
      if (std::any_of(SM.fileinfo_begin(), SM.fileinfo_end(), [&](auto &File) {
            return Test(SM.getFileManager().getCanonicalName(File.first),
                        File.second->getBufferDataIfLoaded().value_or(""));
          }))
        Found.push_back(&Unit);
    }
    return Found;
  }

  llvm::Expected<std::unique_ptr<ASTUnit>>
  build(const CodeUnit &Unit, llvm::ArrayRef<FileChange> Changes) const {
    const tooling::FixedCompilationDatabase Commands(".", Flags);
    tooling::ClangTool Tool(Commands, {Unit.MainFile},
                            std::make_shared<PCHContainerOperations>(),
                            llvm::vfs::createPhysicalFileSystem());
    for (const FileChange &Change : Changes)
      Tool.mapVirtualFile(Change.Path, Change.After);
    std::vector<std::unique_ptr<ASTUnit>> Built;
    if (Tool.buildASTs(Built) != 0 ||
        Built.front()->getDiagnostics().hasErrorOccurred())
      return llvm::createStringError(Unit.MainFile + " has errors");
    return std::move(Built.front());
  }

  std::vector<std::string> Flags;
  Options Opts;
  llvm::DenseMap<const CodeUnit *, std::shared_ptr<ASTUnit>> Originals;
};

llvm::StringRef wordFor(Safety Level) {
  constexpr std::array Names{"proven", "guarded", "assumed", "advice"};
  return Names.at(static_cast<size_t>(Level));
}

std::vector<Finding> findingsOf(Program &Code, MadeUpWalk Kind) {
  std::vector<ParsedCode> Parsed;
  std::vector<const ASTContext *> Contexts;
  Contexts.reserve(Code.Units.size());
  for (const CodeUnit &Unit : Code.Units)
    Contexts.push_back(
        &Parsed.emplace_back(llvm::ExitOnError()(Code.parse(Unit))).AST);
  const Profile P = madeUpProfile(Contexts, Kind);

  std::vector<Finding> Findings;
  for (const ParsedCode &Unit : Parsed)
    for (Finding &New : advise(Unit.AST, P, Unit.Opts))
      if (llvm::none_of(Findings, [&](const Finding &Old) {
            return Old.Rule == New.Rule && Old.Where == New.Where;
          }))
        Findings.push_back(std::move(New));
  carryOutPlans(Findings, Code, P);
  std::ranges::stable_sort(Findings, {}, [](const Finding &F) {
    return std::tie(F.Where.File, F.Where.Line);
  });
  return Findings;
}

void print(const StructMap &Map) {
  llvm::outs() << llvm::formatv("  {0}: {1} bytes, {2:P0} wasted, uses",
                                Map.Name, Map.Bytes, Map.Waste);
  for (const StructMap::Field &Field : Map.Fields)
    if (Field.Use > 0)
      llvm::outs() << llvm::formatv(" {0}={1:F2}", Field.Name, Field.Use);
  llvm::outs() << "\n";
}

void write(llvm::StringRef Path, llvm::StringRef Text) {
  llvm::ExitOnError()(llvm::writeToOutput(Path, [&](llvm::raw_ostream &OS) {
    OS << Text;
    return llvm::Error::success();
  }));
}

} // namespace

int main(int Argc, const char **Argv) {
  const cl::list<std::string> Files(cl::Positional, cl::OneOrMore);
  const cl::opt<std::string> Output("o", cl::desc("The fixed first file"));
  const cl::opt<bool> InPlace("in-place", cl::desc("Write the fixed files"));
  const cl::opt<std::string> Rules("rules", cl::init("loop-interchange"));
  const cl::opt<unsigned> Candidate("candidate", cl::desc("Which fix to take"));
  const cl::opt<bool> Assume("assume", cl::desc("Apply assumed fixes too"));
  const cl::opt<bool> Maps("maps", cl::desc("Print the maps of structs"));
  const cl::opt<bool> Alone("alone", cl::desc("Be a host with only one AST"));
  const cl::opt<MadeUpWalk> Kind(
      "walk",
      cl::values(
          clEnumValN(MadeUpWalk::Columns, "columns", "Large, strided"),
          clEnumValN(MadeUpWalk::Rows, "rows", "Sequential"),
          clEnumValN(MadeUpWalk::Small, "small", "Strided, but cached"),
          clEnumValN(MadeUpWalk::Records, "records", "Large, struct by struct"),
          clEnumValN(MadeUpWalk::Scattered, "scattered", "Large, at random"),
          clEnumValN(MadeUpWalk::Shared, "shared", "As MadeUpSharing.cpp says"),
          clEnumValN(MadeUpWalk::Misses, "misses", "Miss samples, no trace")));
  const char **Dashes = std::find(Argv, Argv + Argc, llvm::StringRef("--"));
  const std::vector<std::string> Flags(std::min(Dashes + 1, Argv + Argc),
                                       Argv + Argc);
  cl::ParseCommandLineOptions(static_cast<int>(Dashes - Argv), Argv);

  Program Code(
      std::vector(Files.begin(), Files.end()), Flags,
      {.Rules = Rules,
       .MinShare = 1e-9,
       .StrictAliasing = !llvm::is_contained(Flags, "-fno-strict-aliasing"),
       .CarriesOutPlans = !Alone});
  std::vector<Edit> Edits;
  for (const Finding &F : findingsOf(Code, Kind)) {
    llvm::outs() << F.Where.Line << ": ";
    if (F.Fixes.empty()) {
      const Note Why = F.Obstacle.value_or(Note{F.Where});
      llvm::outs() << llvm::formatv("advice: {0} [{1}:{2}]\n", Why.Message,
                                    Code.nameOf(Why.Where.File),
                                    Why.Where.Line);
    } else {
      const Fix &Chosen =
          F.Fixes[std::min<size_t>(Candidate, F.Fixes.size() - 1)];
      llvm::outs() << wordFor(Chosen.Level) << ": " << Chosen.Title << ": "
                   << Chosen.Justification << "\n";
      // Several fixes may add the same #include.
      if (Assume || Chosen.Level != Safety::Assumed)
        llvm::copy_if(
            Chosen.Edits, std::back_inserter(Edits),
            [&](const Edit &E) { return !llvm::is_contained(Edits, E); });
    }
    if (Maps && F.Map)
      print(*F.Map);
  }

  const llvm::ExitOnError Check;
  if (!Output.empty())
    write(Output, Check(applyEdits(Check(readText(Files.front())), Edits)));
  if (InPlace)
    for (const FileChange &Change : Check(changesOf(Edits)))
      write(Change.Path, Change.After);
}

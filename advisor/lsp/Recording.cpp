#include "advisor/lsp/Recording.h"

#include "advisor/analyze/HotUnits.h"
#include "advisor/analyze/Hotspots.h"
#include "advisor/lsp/Texts.h"
#include "advisor/project/Files.h"
#include "advisor/project/discover/BuildTree.h"
#include "advisor/project/discover/Includes.h"
#include "profiler/profile/ProfileFile.h"
#include "profiler/profile/UserCode.h"

#include "llvm/Support/Regex.h"

using namespace llvm;

namespace tma::editor {
namespace {

bool bearsOnProofs(StringRef Path) {
  static const Regex Name(
      "\\.([chit](pp|xx|\\+\\+)|c|cc|cppm|h|hh|in[cl]|def|tcc|mk|cmake|ninja)$|"
      "^(GNU)?makefile|^compile_commands\\.json$|^intro-installed\\.json$",
      Regex::IgnoreCase);
  return Name.match(sys::path::filename(Path));
}

void movePositions(Profile &P, uint32_t File, const Drift &Moved) {
  for (Module &M : P.Modules)
    for (auto &[Address, Code] : M.Instructions)
      for (Frame &At : Code.Frames)
        if (At.File == File && At.Line != 0) {
          const SourcePosition Now =
              Moved.follow(SourcePosition{"", At.Line, At.Column})
                  .value_or(SourcePosition());
          At.Line = Now.Line;
          At.Column = Now.Column;
        }
}

Report findingsOf(const Recording &R, const Profile &P, const Project &Proj,
                  AnalysisOptions &Opts) {
  Opts.Advice.Rules = R.Given.Rules;
  Opts.Directory = R.Overview.Directory;
  Report Found = R.Overview;
  addFindings(Found, P, Proj, Opts);
  return Found;
}

} // namespace

Expected<Recording> Recording::load(const std::string &Path,
                                    const Settings &Given,
                                    SourceTexts Earlier) {
  Expected<Profile> P = loadProfile(Path);
  if (!P)
    return P.takeError();
  Expected<Project> Proj = Project::discover(*P, Given.BuildDirectory);
  if (!Proj)
    return Proj.takeError();
  locateSources(*P, *Proj);

  Recording R{Given, std::move(*P), *Proj};
  R.Overview = {.Recorded = R.Recorded.Recorded,
                .Time = breakDown(R.Recorded),
                .Assumptions = Given.Assumptions,
                .Directory = Proj->root(),
                .Root = Proj->root()};
  R.Hot = findHotUnits(R.Recorded, Options().MinShare, {}, "").Paths;
  R.TreeAtFirst = R.stampOfTree();
  for (const SourceFile &File : R.Recorded.Files) {
    if (isSystemPath(File.Path) || !File.Hash || File.ChangedSinceBuild)
      continue;
    std::string &Text = Earlier[File.Path];
    if (hashSource(Text) != File.Hash)
      Text = contentsOf(File.Path);
    if (hashSource(Text) == File.Hash)
      R.Profiled[File.Path] = Text;
    else
      R.Lost[File.Path] = *File.Hash;
  }
  return R;
}

uint64_t Recording::stampOfTree() const {
  std::vector<std::string> Files = FileIndex(Proj.root()).files();
  erase_if(Files, std::not_fn(bearsOnProofs));
  if (const BuildTree &Tree = Proj.buildTree(); !Tree.Directory.empty())
    Files.insert(Files.end(), {Tree.Directory + "/compile_commands.json",
                               joinPath(Tree.Directory, Tree.NinjaFile)});
  for (const BinaryInfo &Binary : Proj.binaries()) {
    Files.push_back(Binary.Path);
    for (const UnitInfo &Unit : Binary.Units)
      Files.push_back(Unit.Main.Path);
  }
  hash_code Stamp = 0;
  for (const std::string &File : Files)
    Stamp = hash_combine(Stamp, File, stampOf(File));
  return Stamp;
}

Analysis Recording::analyzeAsRecorded(AnalysisOptions Opts) const {
  // Else a file that is saved meanwhile would lose its findings.
  Opts.Overrides = Profiled;
  Analysis Result{findingsOf(*this, Recorded, Proj, Opts)};
  for (const auto &[Path, Text] : Profiled)
    if (Text != contentsOf(Path))
      return Result;
  Result.Tree = TreeAtFirst;
  return Result;
}

Analysis Recording::analyzeAsItIs(AnalysisOptions Opts,
                                  FileContents Unsaved) const {
  Analysis Result{Overview, Unsaved, stampOfTree()};
  // A project remembers which files there are, and what they include.
  Expected<Project> Now = Proj;
  if (Result.Tree != TreeAtFirst) {
    Now = Project::discover(Recorded, Given.BuildDirectory);
    if (!Now) {
      Result.Found.Warnings.push_back(toString(Now.takeError()));
      return Result;
    }
    Now->rememberFrom(Proj);
  }

  Opts.Overrides = std::move(Unsaved);
  Profile Moved = Recorded;
  for (const auto &[Index, File] : enumerate(Moved.Files)) {
    const auto Then = Profiled.find(File.Path);
    if (Then == Profiled.end())
      continue;
    // The parser must read the text that the positions are for.
    const std::string &Text =
        Opts.Overrides.try_emplace(File.Path, contentsOf(File.Path))
            .first->second;
    File.Hash = hashSource(Text);
    if (Text != Then->second)
      movePositions(Moved, Index, Drift(Then->second, Text));
  }
  Result.Found = findingsOf(*this, Moved, *Now, Opts);
  return Result;
}

} // namespace tma::editor

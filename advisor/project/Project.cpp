#include "advisor/project/Project.h"

#include "advisor/project/Files.h"
#include "advisor/project/discover/ChooseCommand.h"
#include "advisor/project/discover/GuessCommand.h"
#include "advisor/project/discover/Ownership.h"
#include "profiler/profile/UserCode.h"

#include <mutex>

namespace fs = llvm::sys::fs;

namespace tma {
namespace {

/// The named binaries and the libraries that they find by their search paths,
/// but not the system's.
std::vector<BinaryInfo> readBinaries(std::vector<std::string> Paths) {
  std::vector<BinaryInfo> Binaries;
  std::set<std::string> Visited;
  for (size_t Next = 0; Next < Paths.size(); ++Next) {
    const std::string Path = canonicalPath(Paths[Next]);
    if (isSystemPath(Path) || !Visited.insert(Path).second)
      continue;
    BinaryInfo Binary = readLinkage(Path).value_or(BinaryInfo{Path});
    readUnits(Binary);
    for (const std::string &Directory : Binary.libraryDirectories())
      for (const std::string &Library : Binary.Needed)
        if (holds(Directory, Library))
          Paths.push_back(joinPath(Directory, Library));
    Binaries.push_back(std::move(Binary));
  }
  return Binaries;
}

/// For a binary that is gone.
void addUnitsFromProfile(BinaryInfo &Binary, const Profile &P) {
  std::set<uint32_t> Indices;
  for (const Module &M : P.Modules)
    if (canonicalPath(M.Path) == Binary.Path)
      for (const auto &[Address, Code] : M.Instructions)
        Indices.insert(Code.Unit);
  Indices.erase(NoIndex);
  for (const uint32_t Index : Indices) {
    const Unit &Recorded = P.Units[Index];
    if (Recorded.File == NoIndex)
      continue;
    const std::string &File = P.Files[Recorded.File].Path;
    if (llvm::none_of(Binary.Units, [&](const UnitInfo &Known) {
          return Known.Offset || Known.Main.Path == File;
        }))
      Binary.Units.push_back({.Main = {File, File},
                              .Directory = Recorded.Directory,
                              .Producer = Recorded.Producer,
                              .IsCxx = !File.ends_with(".c"),
                              .Binary = Binary.Path});
  }
}

Locator locateSources(std::vector<BinaryInfo> &Binaries,
                      const std::string &BuildDirectory) {
  std::set<std::string> MainFiles;
  for (const BinaryInfo &Binary : Binaries)
    for (const UnitInfo &Unit : Binary.Units)
      MainFiles.insert(Unit.Main.Path);
  const std::string Beside =
      Binaries.empty() ? "" : parentOf(Binaries.front().Path);
  Locator Paths(SourceLocator{BuildDirectory, Beside, canonicalPath(".")},
                MainFiles);

  llvm::StringMap<std::string> Located;
  const auto Update = [&](std::string &Path) {
    const auto [Entry, IsNew] = Located.try_emplace(Path);
    if (IsNew)
      Entry->second = Paths.locate(Path);
    Path = Entry->second;
  };
  for (BinaryInfo &Binary : Binaries)
    for (UnitInfo &Unit : Binary.Units) {
      Update(Unit.Directory);
      Update(Unit.Main.Path);
      for (SeenFile &Header : Unit.Headers)
        Update(Header.Path);
    }
  // Start-up files and static libraries bring units that nobody here can build.
  for (BinaryInfo &Binary : Binaries)
    std::erase_if(Binary.Units, [](const UnitInfo &Unit) {
      const std::string &File = Unit.Main.Path;
      return !File.starts_with('/') || isSystemPath(File) || !fs::exists(File);
    });
  std::erase_if(Binaries, [](const auto &B) { return B.Units.empty(); });
  return Paths;
}

} // namespace

struct Project::State {
  State(std::vector<BinaryInfo> Found, const std::string &BuildDirectory)
      : Binaries(std::move(Found)),
        Paths(locateSources(Binaries, BuildDirectory)),
        Tree(findBuildTree(Binaries, BuildDirectory, Paths)),
        Owner(Binaries.empty() ? nullptr : &Binaries.front(), Tree),
        Sources(Owner.root()) {
    std::vector<BinaryInfo> All = std::exchange(Binaries, {});
    for (BinaryInfo &Binary : All) {
      const bool IsOwn = llvm::any_of(Binary.Units, [&](const UnitInfo &Unit) {
        return isWithin(Unit.Main.Path, Owner.root());
      });
      Binaries.insert(IsOwn ? Binaries.begin() + OwnBinaries++ : Binaries.end(),
                      std::move(Binary));
    }
    for (const BinaryInfo &Binary : Binaries)
      for (const UnitInfo &Unit : Binary.Units)
        Units.try_emplace(Unit.Main.Path, &Unit, &Binary);
  }

  std::optional<CompileCommand> findCommand(const std::string &File) {
    const auto Entry = Units.find(File);
    if (Entry == Units.end()) {
      const auto Listed = Tree.Commands.find(File);
      if (Listed == Tree.Commands.end())
        return std::nullopt;
      return Listed->second;
    }
    const auto [Unit, Binary] = Entry->second;
    if (std::optional<CompileCommand> Chosen =
            chooseCommand(Tree, *Unit, *Binary))
      return Chosen;
    return guessCommand(*Unit, *Binary, Scanner, Sources);
  }

  /// Has a command name its files where they are now.
  void updatePaths(CompileCommand &Command) {
    if (!fs::is_directory(Command.Directory))
      Command.Directory = parentOf(Command.File);
    if (canonicalPath(Command.Directory, Command.Spelling) != Command.File)
      Command.Spelling = Command.File;
    Words Updated;
    for (Flag F : flagsIn(Command.Flags)) {
      std::string Path = F.Value.str();
      const bool IsPath =
          F.isIncludeDirectory() || F.isForcedInclude() || F.Name == "-Xclang";
      if (IsPath && Path.starts_with('/') && !fs::exists(Path))
        Path = Paths.locate(Path);
      // Meson names a precompiled header that only exists in compiled form.
      if ((F.Name == "-include" || F.Name == "-include-pch") &&
          !Tree.SourceDirectory.empty() && !Path.starts_with('/')) {
        llvm::StringRef Header = llvm::sys::path::filename(Path);
        const bool Precompiled =
            Header.consume_back(".pch") ||
            llvm::is_contained(Command.Flags, "-fpch-preprocess");
        if (const auto Found =
                Precompiled ? Sources.find(Header, Command.File) : std::nullopt)
          std::tie(F.Name, Path) = std::pair("-include", *Found);
      }
      Flag{F.Name, Path}.appendTo(Updated);
    }
    Command.Flags = std::move(Updated);
  }

  std::vector<BinaryInfo> Binaries;
  /// How many of them, from the first, have sources in this project.
  unsigned OwnBinaries = 0;
  Locator Paths;
  BuildTree Tree;
  Ownership Owner;
  std::map<std::string, std::pair<const UnitInfo *, const BinaryInfo *>> Units;

  /// Guards the caches that follow.
  std::recursive_mutex Lock;
  FileIndex Sources;
  IncludeScanner Scanner;
  std::map<std::string, CompileCommand> Commands;
};

llvm::Expected<Project> Project::discover(const Profile &P,
                                          llvm::StringRef BuildDirectory) {
  if (!BuildDirectory.empty() && !fs::is_directory(BuildDirectory))
    return failure("{0} is not a directory; -p takes the one that the program "
                   "was built in",
                   BuildDirectory);
  std::vector<std::string> Paths;
  llvm::transform(P.Modules, std::back_inserter(Paths),
                  std::mem_fn(&Module::Path));
  std::vector<BinaryInfo> Binaries = readBinaries(Paths);
  for (BinaryInfo &Binary : Binaries)
    addUnitsFromProfile(Binary, P);
  std::erase_if(Binaries, [](const auto &B) { return B.Units.empty(); });
  const std::string Given =
      BuildDirectory.empty() ? "" : canonicalPath(BuildDirectory);
  const bool HasUnits = !Binaries.empty();
  Project Found(std::make_shared<State>(std::move(Binaries), Given));
  if (HasUnits && !Given.empty() && Found.buildTree().Commands.empty() &&
      holds(Given, "compile_commands.json"))
    return failure("{0}/compile_commands.json is damaged or empty; have the "
                   "build write it again",
                   Given);
  return Found;
}

llvm::Expected<Project> Project::discover(llvm::ArrayRef<std::string> Binaries,
                                          llvm::StringRef BuildDirectory) {
  Profile Bare;
  for (const std::string &Path : Binaries)
    Bare.Modules.push_back({Path});
  return discover(Bare, BuildDirectory);
}

const std::string &Project::root() const { return Shared->Owner.root(); }

std::string Project::locate(llvm::StringRef RecordedPath) const {
  std::string Path = Shared->Paths.locate(RecordedPath);
  return Path.starts_with('/') && fs::exists(Path) ? Path : RecordedPath.str();
}

bool Project::isOwn(llvm::StringRef File) const {
  return Shared->Owner.isOwn(canonicalPath(File));
}

llvm::Expected<CompileCommand>
Project::commandFor(llvm::StringRef MainFile) const {
  const std::string File = locate(MainFile);
  if (!File.starts_with('/') || !fs::is_regular_file(File))
    return failure("cannot find {0}; run from within its source tree, or name "
                   "the build directory with -p",
                   File);
  const std::scoped_lock Guard(Shared->Lock);
  if (!Shared->Commands.contains(File)) {
    std::optional<CompileCommand> Found = Shared->findCommand(File);
    if (!Found)
      return failure("nothing tells how {0} was compiled; build it with -g, or "
                     "name the build directory with -p",
                     File);
    Shared->updatePaths(*Found);
    Shared->Commands[File] = std::move(*Found);
  }
  return Shared->Commands[File];
}

void Project::remember(const CompileCommand &Checked) const {
  const std::scoped_lock Guard(Shared->Lock);
  Shared->Commands[Checked.File] = Checked;
}

void Project::rememberFrom(const Project &Earlier) const {
  const std::scoped_lock Guard(Earlier.Shared->Lock);
  for (const auto &[File, Command] : Earlier.Shared->Commands)
    if (!Command.Known && Command.Doubt)
      if (const auto Now = llvm::expectedToOptional(commandFor(File));
          Now && !Now->Known)
        remember(Command);
}

std::vector<std::string>
Project::unitsIncluding(llvm::StringRef File,
                        const FileContents &Overrides) const {
  const std::string Wanted = canonicalPath(File);
  std::set<std::string> MainFiles;
  for (const auto &[Main, Entry] : Shared->Units)
    MainFiles.insert(Main);
  for (const auto &[Main, Command] : Shared->Tree.Commands)
    MainFiles.insert(Main);

  const std::scoped_lock Guard(Shared->Lock);
  IncludeScanner OfOverrides(Overrides);
  IncludeScanner &Scanner = Overrides.empty() ? Shared->Scanner : OfOverrides;
  std::vector<std::string> Including;
  llvm::copy_if(
      MainFiles, std::back_inserter(Including), [&](const auto &Main) {
        const UnitInfo *Unit = unitOf(Main);
        if (Unit && llvm::any_of(Unit->Headers, [&](const SeenFile &Header) {
              return Header.Path == Wanted;
            }))
          return true;
        const auto Command = llvm::expectedToOptional(commandFor(Main));
        return Command && Scanner.filesOf(*Command).contains(Wanted);
      });
  return Including;
}

llvm::ArrayRef<BinaryInfo> Project::binaries() const {
  return llvm::ArrayRef(Shared->Binaries).take_front(Shared->OwnBinaries);
}

const BuildTree &Project::buildTree() const { return Shared->Tree; }

const UnitInfo *Project::unitOf(llvm::StringRef MainFile) const {
  const auto Entry = Shared->Units.find(MainFile.str());
  return Entry == Shared->Units.end() ? nullptr : Entry->second.first;
}

std::map<std::string, std::string> Project::moves() const {
  return Shared->Paths.moves();
}

std::string projectRootAround(llvm::StringRef Directory) {
  const std::string Start = canonicalPath(Directory);
  const std::string Repository = repositoryAround(Start);
  return Repository.empty() ? Start : Repository;
}

} // namespace tma

// The methods that leave the work to the user's build tool.
#include "advisor/project/Files.h"
#include "advisor/project/discover/BuildTree.h"
#include "advisor/project/discover/GuessCommand.h"
#include "advisor/project/discover/Makefile.h"
#include "advisor/project/rebuild/Method.h"
#include "advisor/project/rebuild/Step.h"

#include "llvm/Support/Threading.h"

namespace path = llvm::sys::path;

namespace tma {
namespace {

std::string jobsFlag() {
  return "-j" +
         std::to_string(llvm::hardware_concurrency().compute_thread_count());
}

/// Many makefiles do not know which headers a unit includes.
llvm::Error touch(View &Files, const std::set<std::string> &Sources) {
  for (const std::string &Source : Sources)
    if (!anyRemade(Files, Source))
      if (llvm::Error Failed = Files.write(Source, contentsOf(Source)))
        return Failed;
  return llvm::Error::success();
}

/// The file that the tree makes, of which \p File is perhaps a copy.
const std::pair<const std::string, std::string> *
targetFor(const BuildTree &Tree, const std::string &File) {
  if (const auto Exact = Tree.Targets.find(File); Exact != Tree.Targets.end())
    return &*Exact;
  for (const auto &Target : Tree.Targets)
    if (path::filename(Target.first) == path::filename(File))
      return &Target;
  return nullptr;
}

/// A makefile that merely lies nearby may do anything but build the program.
bool mentions(llvm::StringRef Makefile, llvm::StringRef Binary) {
  llvm::StringRef Name = path::filename(Binary).split(".so").first;
  Name.consume_front("lt-"); // Libtool's.
  const std::string Text = contentsOf(Makefile);
  llvm::SmallVector<llvm::StringRef> Names;
  llvm::SplitString(Text, Names, " \t\r\n/:=$(){}");
  return llvm::any_of(Names, [&](llvm::StringRef Word) {
    return Word == Name || Word.split('.').first == Name;
  });
}

/// Puts scripts for CC and CXX into the view, and tells make to use them.
llvm::Error imposeFlags(const Project &P, const Words &Flags, View &Files,
                        Words &Make) {
  std::map<std::string, const UnitInfo *> Models;
  for (const UnitInfo &Unit : P.binaries().front().Units)
    if (!Unit.Producer.starts_with("GNU AS"))
      Models.emplace(Unit.IsCxx ? "CXX" : "CC", &Unit);
  for (const auto &[Variable, Unit] : Models) {
    llvm::Expected<CompileCommand> Command = P.commandFor(Unit->Main.Path);
    if (!Command)
      return Command.takeError();
    const std::string Script = "/tma-advise/" + Variable;
    if (llvm::Error Failed =
            Files.write(Script, llvm::formatv("exec {0} \"$@\" {1} {2}\n",
                                              joinShell(Command->Compiler),
                                              joinShell(recordedFlags(*Unit)),
                                              joinShell(Flags))
                                    .str()))
      return Failed;
    Make.push_back(llvm::formatv("{0}=sh {1}", Variable, Script));
  }
  return llvm::Error::success();
}

} // namespace

std::string directoryToMakeIn(const Project &P) {
  const BinaryInfo &Main = P.binaries().front();
  std::string Common = Main.Units.front().Directory;
  std::set<std::string> Places = {parentOf(Main.Path),
                                  parentOf(parentOf(Main.Path))};
  for (const BinaryInfo &Binary : P.binaries())
    for (const UnitInfo &Unit : Binary.Units)
      if (isWithin(Unit.Main.Path, P.root())) {
        Places.insert(Unit.Directory);
        Common = commonDirectory(Common, Unit.Directory);
      }
  for (const std::string &Directory : pathAndAncestors(Common)) {
    if (!isTrusted(makefileIn(Directory), Main.Path))
      continue;
    Places.insert(Directory);
    const bool Related = llvm::any_of(Places, [&](const std::string &Place) {
      return isWithin(Place, Directory) &&
             mentions(makefileIn(Place), Main.Path);
    });
    return Related ? Directory : "";
  }
  return "";
}

std::vector<std::string> pathsOfBinaries(const Project &P) {
  std::vector<std::string> Paths;
  for (const BinaryInfo &Binary : P.binaries())
    Paths.push_back(Binary.Path);
  return Paths;
}

bool anyRemade(const View &Files, llvm::ArrayRef<std::string> Paths) {
  return llvm::any_of(
      Paths, [&](const auto &Path) { return Files.storageOf(Path) != Path; });
}

Method byCommand(const std::string &Command, const std::string &Directory) {
  return [=](View &Files, const std::set<std::string> &Affected) {
    if (llvm::Error Failed = touch(Files, Affected))
      return Failed;
    return runStep(Files, {"/bin/sh", "-c", Command}, Directory);
  };
}

Method byTargets(const BuildTree &Tree, llvm::ArrayRef<std::string> Wanted) {
  const Words Tool =
      Tree.Runs == BuildTree::Tool::Ninja
          ? Words{"ninja", "-f", Tree.NinjaFile, jobsFlag(), "--"}
          : Words{"make", jobsFlag(), "--"};
  Words Command = Tool;
  std::map<std::string, std::string> Copies;
  for (const std::string &File : Wanted)
    if (const auto *Target = targetFor(Tree, File)) {
      Command.push_back(Target->second);
      if (Target->first != File)
        Copies[File] = Target->first;
    }
  if (Command == Tool)
    return nullptr;
  return [=, Directory = Tree.Directory](View &Files,
                                         const auto &) -> llvm::Error {
    if (llvm::Error Failed = runStep(Files, Command, Directory))
      return Failed;
    for (const auto &[Copy, Original] : Copies)
      if (anyRemade(Files, Original))
        if (llvm::Error Failed = Files.copyIn(Copy, Files.storageOf(Original)))
          return Failed;
    return llvm::Error::success();
  };
}

Method byMakefile(const Project &P, const std::optional<Words> &Flags) {
  const std::string Directory = directoryToMakeIn(P);
  if (Directory.empty())
    return nullptr;
  const std::vector<std::string> Binaries = pathsOfBinaries(P);
  const std::string Text = contentsOf(makefileIn(Directory));
  const auto Has = [&](const char *Part) {
    return llvm::StringRef(Text).contains(Part);
  };
  // The default goal may build or run much else. But it is the only one that is
  // sure to visit all the directories of a recursive make.
  const bool Recursive =
      Has("$(MAKE)") || Has("${MAKE}") || Has("\tmake ") || Has("& make");
  std::array<Words, 2> Goals;
  for (const std::string &Binary : Binaries)
    Goals[Recursive].push_back(
        isWithin(Binary, Directory) ? relativeTo(Binary, Directory) : Binary);
  // Makefiles that people write often work only with one job at a time.
  const std::string Jobs = Has("generated by automake") ? jobsFlag() : "-j1";

  return
      [=](View &Files, const std::set<std::string> &Affected) -> llvm::Error {
        Words Make = {"make", Jobs};
        if (llvm::Error Failed = touch(Files, Affected))
          return Failed;
        if (llvm::Error Failed = Flags ? imposeFlags(P, *Flags, Files, Make)
                                       : llvm::Error::success())
          return Failed;
        for (const Words &Goal : Goals) {
          Words Command = Make;
          llvm::append_range(Command, Goal);
          if (llvm::Error Failed = runStep(Files, Command, Directory))
            return Failed;
          if (anyRemade(Files, Binaries.front()))
            break;
        }
        return llvm::Error::success();
      };
}

} // namespace tma

#include "advisor/project/discover/BuildTree.h"

#include "advisor/project/Files.h"
#include "advisor/project/discover/CommandLine.h"
#include "advisor/project/discover/Makefile.h"
#include "advisor/project/discover/NinjaFile.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/JSON.h"

#include <unistd.h>

namespace fs = llvm::sys::fs;

namespace tma {
namespace {

using Commands = std::vector<CompileCommand>;

llvm::json::Value readJson(llvm::StringRef Path) {
  std::string Text = contentsOf(Path);
  if (!llvm::json::isUTF8(Text))
    Text = llvm::json::fixUTF8(Text);
  llvm::StringRef Json = Text;
  Json.consume_front("\uFEFF");
  return llvm::expectedToOptional(llvm::json::parse(Json)).value_or(nullptr);
}

Commands commandsOfEntry(const llvm::json::Object &Entry, llvm::StringRef Top) {
  const std::string Directory =
      joinPath(Top, Entry.getString("directory").value_or(""));
  Words Line = splitShell(Entry.getString("command").value_or("")).front();
  if (const llvm::json::Array *Arguments = Entry.getArray("arguments")) {
    Line.clear();
    for (const llvm::json::Value &Argument : *Arguments)
      Line.push_back(Argument.getAsString().value_or("").str());
  }
  Commands Found = commandsIn(Line, Directory);
  if (Found.empty() && !Line.empty()) {
    // A compiler of an unknown name.
    const std::string Compiler = std::exchange(Line.front(), "cc");
    Found = commandsIn(Line, Directory);
    for (CompileCommand &Command : Found)
      Command.Compiler = Compiler;
  }
  return Found;
}

class TreeReader {
public:
  TreeReader(llvm::StringRef Directory, llvm::StringRef Binary,
             const Locator &Paths)
      : Binary(Binary), Paths(Paths) {
    Tree.Directory = Directory;
  }

  BuildTree read() && {
    if (has("build.ninja"))
      readNinja();
    else if (has("CMakeCache.txt") && has("Makefile"))
      readCMakeMakefiles();
    // The build's own files cannot be out of date, as a database can.
    if (Tree.Commands.empty() && has("compile_commands.json"))
      readDatabase();
    readSourceDirectory();
    return std::move(Tree);
  }

private:
  std::string path(llvm::StringRef Name) const {
    return joinPath(Tree.Directory, Name);
  }
  bool has(llvm::StringRef Name) const { return isTrusted(path(Name), Binary); }

  void add(Commands Found) {
    for (CompileCommand &Command : Found) {
      Command.Directory = Paths.locate(Command.Directory);
      Command.File = Paths.locate(Command.File);
      Tree.Commands.emplace(Command.File, Command);
    }
  }

  void readDatabase() {
    const llvm::json::Value Database = readJson(path("compile_commands.json"));
    if (const llvm::json::Array *Entries = Database.getAsArray())
      for (const llvm::json::Value &Entry : *Entries)
        if (Entry.getAsObject())
          add(commandsOfEntry(*Entry.getAsObject(), Tree.Directory));
  }

  bool makesBinary(llvm::StringRef NinjaFile) const {
    for (const NinjaStep &Step : readNinjaFile(Tree.Directory, NinjaFile))
      for (const std::string &Output : Step.Outputs)
        if (Paths.locate(path(Output)) == Binary)
          return true;
    return false;
  }

  void readNinja() {
    Tree.Runs = BuildTree::Tool::Ninja;
    // CMake's multi-config generator has a file for each configuration.
    for (const std::string &Name : namesIn(Tree.Directory))
      if (Name.starts_with("build-") && Name.ends_with(".ninja") && has(Name) &&
          makesBinary(Name))
        Tree.NinjaFile = Name;
    for (const NinjaStep &Step :
         readNinjaFile(Tree.Directory, Tree.NinjaFile)) {
      add(commandsInShell(Step.Command, Tree.Directory));
      for (const std::string &Output : Step.Outputs)
        Tree.Targets.emplace(Paths.locate(path(Output)), Output);
    }
  }

  void readCMakeMakefiles() {
    Tree.Runs = BuildTree::Tool::CMakeMake;
    const std::string List =
        contentsOf(path("CMakeFiles/TargetDirectories.txt"));
    for (const llvm::StringRef Line : llvm::split(List, '\n')) {
      // Each is DIRECTORY/CMakeFiles/TARGET.dir.
      const std::string Folder = Paths.locate(Line);
      const std::string Link = contentsOf(joinPath(Folder, "link.txt"));
      const std::string Directory = parentOf(parentOf(Folder));
      if (const auto Call =
              readCompilerCall(splitShell(Link).front(), Directory))
        Tree.Targets.emplace(canonicalPath(Directory, Call->Output),
                             llvm::sys::path::stem(Folder));

      const Makefile Rules(joinPath(Folder, "build.make"), Tree.Directory);
      for (const Makefile::Rule &Rule : Rules.rules())
        for (const llvm::StringRef Step : Rule.Recipe)
          if (Step.contains(" -c "))
            add(commandsInShell(Rules.expand(Step), Tree.Directory));
    }
  }

  void readSourceDirectory() {
    const std::string Cache = contentsOf(path("CMakeCache.txt"));
    llvm::StringRef Source = llvm::StringRef(Cache)
                                 .split("\nCMAKE_HOME_DIRECTORY:INTERNAL=")
                                 .second.split('\n')
                                 .first;
    const llvm::json::Value Meson =
        readJson(path("meson-info/meson-info.json"));
    if (const llvm::json::Object *Info = Meson.getAsObject())
      if (const llvm::json::Object *Folders = Info->getObject("directories"))
        Source = Folders->getString("source").value_or("");
    if (!Source.empty())
      Tree.SourceDirectory = Paths.locate(Source);
  }

  llvm::StringRef Binary;
  const Locator &Paths;
  BuildTree Tree;
};

/// A tree that only has the same sources did not build these binaries.
bool built(const BuildTree &Tree, const BinaryInfo &Binary) {
  return Tree.Targets.contains(Binary.Path) ||
         llvm::any_of(Binary.Units, [&](const UnitInfo &Unit) {
           const auto [First, Last] = Tree.Commands.equal_range(Unit.Main.Path);
           return std::any_of(First, Last, [&](const auto &Entry) {
             return Entry.second.Directory == Unit.Directory;
           });
         });
}

} // namespace

bool isTrusted(llvm::StringRef BuildFile, llvm::StringRef Binary) {
  fs::file_status File, Built, Folder;
  if (fs::status(BuildFile, File) || fs::status(parentOf(BuildFile), Folder))
    return false;
  return !(Folder.permissions() & fs::others_write) ||
         File.getUser() == geteuid() ||
         (!fs::status(Binary, Built) && File.getUser() == Built.getUser());
}

BuildTree findBuildTree(llvm::ArrayRef<BinaryInfo> Binaries,
                        llvm::StringRef Given, const Locator &Paths) {
  if (Binaries.empty())
    return {};
  const BinaryInfo &Main = Binaries.front();
  if (!Given.empty())
    return TreeReader(Given, Main.Path, Paths).read();

  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      Candidates;
  Candidates.insert_range(pathAndAncestors(parentOf(Main.Path)));
  for (const UnitInfo &Unit : Main.Units)
    Candidates.insert_range(pathAndAncestors(Unit.Directory));
  for (const std::string &Directory : Candidates)
    if (BuildTree Tree = TreeReader(Directory, Main.Path, Paths).read();
        built(Tree, Main))
      return Tree;
  return {};
}

} // namespace tma

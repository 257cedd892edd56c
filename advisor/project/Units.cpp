#include "advisor/project/Units.h"

#include "advisor/project/Files.h"
#include "advisor/project/discover/BuildTree.h"
#include "advisor/project/discover/Makefile.h"
#include "advisor/project/parse/ClangFlags.h"

#include "llvm/Support/GlobPattern.h"

namespace path = llvm::sys::path;

namespace tma {
namespace {

using Reason = Compilation::Reason;

bool isSource(llvm::StringRef File) {
  return llvm::is_contained({".c", ".cc", ".cpp", ".cxx", ".c++", ".C"},
                            path::extension(File));
}

/// CMake, Meson and Libtool each leave a mark on such a command.
bool isForSharedLibrary(const CompileCommand &Command) {
  return llvm::StringRef(Command.Output).contains(".so") ||
         llvm::any_of(Command.Flags, [](llvm::StringRef Flag) {
           return Flag == "-DPIC" ||
                  (Flag.starts_with("-D") && Flag.ends_with("_EXPORTS"));
         });
}

class Census {
public:
  Census(const Project &P, const FileContents &Overrides)
      : P(P), Overrides(Overrides), Scanner(Overrides) {
    for (const BinaryInfo &Binary : P.binaries())
      for (const UnitInfo &Unit : Binary.Units)
        addPrimary(Unit.Main.Path, Binary.IsLibrary);
    for (const auto &[File, Command] : P.buildTree().Commands) {
      addPrimary(File, false);
      add({.Command = Command,
           .Why = Reason::OtherTarget,
           .IsInSharedLibrary = isForSharedLibrary(Command)});
    }
    addStrays();
    addAssertions();
  }

  std::vector<Compilation> Found;

private:
  void addPrimary(const std::string &File, bool IsInLibrary) {
    if (ByFile.contains(File) || path::extension(File).equals_insensitive(".s"))
      return;
    if (auto Command = llvm::expectedToOptional(P.commandFor(File)))
      add({.Command = *Command, .IsInSharedLibrary = IsInLibrary});
  }

  /// Commands that mean the same to the parser count as one.
  void add(Compilation New) {
    if (New.Why != Reason::Primary && !isSource(New.Command.File))
      return;
    const Words Meaning = clangArguments(New.Command, nullptr);
    const auto [Entry, IsNew] =
        ByFile[New.Command.File].try_emplace(Meaning, Found.size());
    if (!IsNew) {
      Found[Entry->second].IsInSharedLibrary |= New.IsInSharedLibrary;
      return;
    }
    // A file that no build names may need a directory that its neighbour does
    // not.
    const auto Rescue = [&](const Inclusion &Header, llvm::StringRef From) {
      if (New.Why != Reason::Stray || !Header.Quoted)
        return;
      if (const auto Path = Sources.find(Header.Name, From))
        New.Command.Flags.push_back("-I" +
                                    *directoryBefore(*Path, Header.Name));
    };
    New.Files = Scanner.filesOf(New.Command, Rescue);
    if (const UnitInfo *Unit = P.unitOf(New.Command.File))
      for (const SeenFile &Header : Unit->Headers)
        New.Files.insert(Header.Path);
    Found.push_back(std::move(New));
  }

  /// Make does not say what else it builds, and a build may have its tests
  /// switched off.
  void addStrays() {
    const std::vector<Compilation> Built = Found;
    std::set<std::string> Read;
    for (const Compilation &Each : Built)
      Read.insert(Each.Files.begin(), Each.Files.end());
    for (const std::string &File : Sources.files()) {
      if (Built.empty() || !isSource(File) || Read.contains(File) ||
          File != canonicalPath(File) || File.find("/CMakeFiles/") != File.npos)
        continue;
      const auto Likeness = [&](const Compilation &Each) {
        const llvm::StringRef Other = Each.Command.File;
        return std::pair(Other.ends_with(".c") == File.ends_with(".c"),
                         commonDirectory(parentOf(Other), File).size());
      };
      CompileCommand Borrowed =
          std::ranges::max_element(Built, {}, Likeness)->Command;
      Borrowed.File = Borrowed.Spelling = File;
      Borrowed.Compiler = "cc";
      add({.Command = Borrowed, .Why = Reason::Stray});
    }
  }

  void addAssertions() {
    std::map<std::string, bool> Asserts;
    const auto HasAssertions = [&](const std::string &File) {
      const auto [Entry, IsNew] = Asserts.try_emplace(File);
      if (IsNew) {
        const std::string Text =
            Overrides.contains(File) ? Overrides.at(File) : contentsOf(File);
        Entry->second = holdsWord(Text, "assert") || holdsWord(Text, "NDEBUG");
      }
      return Entry->second;
    };
    for (Compilation Each : std::vector(Found))
      if (llvm::any_of(Each.Files, HasAssertions) &&
          std::erase_if(Each.Command.Flags, [](llvm::StringRef Flag) {
            return Flag.split('=').first == "-DNDEBUG";
          }))
        add({.Command = Each.Command,
             .Why = std::max(Each.Why, Reason::WithAssertions)});
  }

  const Project &P;
  const FileContents &Overrides;
  IncludeScanner Scanner;
  FileIndex Sources{P.root()};
  std::map<std::string, std::map<Words, size_t>> ByFile;
};

/// Whether one of the quoted paths in an installation script is the header, or
/// a directory that holds it.
bool namesHeader(llvm::StringRef Script, llvm::StringRef Header) {
  return llvm::any_of(llvm::split(Script, '"'), [&](llvm::StringRef Quoted) {
    return Quoted.size() > 1 && Quoted.starts_with('/') &&
           isWithin(Header, canonicalPath(Quoted));
  });
}

bool isInstalledByMake(llvm::StringRef Directory, llvm::StringRef Header) {
  const Makefile Rules(makefileIn(Directory), Directory);
  std::string Named = Rules.expand(
      "$(include_HEADERS) $(pkginclude_HEADERS) $(nobase_include_HEADERS)");
  for (const Makefile::Rule &Rule : Rules.rules())
    if (llvm::StringRef(Rule.Head).starts_with("install"))
      for (const llvm::StringRef Step : Rule.Recipe)
        Named += " " + Rules.expand(Step);
  llvm::SmallVector<llvm::StringRef> Parts;
  llvm::SplitString(Named, Parts, " \t\n;\"'");
  return llvm::any_of(Parts, [&](llvm::StringRef Word) {
    const auto Glob = llvm::expectedToOptional(
        llvm::GlobPattern::create(path::filename(Word)));
    const std::string Folder = canonicalPath(Directory, Word);
    return (Glob && Glob->match(path::filename(Header))) ||
           (Folder != Directory && isWithin(Folder, Directory) &&
            isWithin(Header, Folder));
  });
}

} // namespace

std::vector<Compilation> compilationsOf(const Project &P,
                                        const FileContents &Overrides) {
  return Census(P, Overrides).Found;
}

bool isInstalled(const Project &P, llvm::StringRef Header) {
  if (isSource(Header))
    return false;
  const std::string &Build = P.buildTree().Directory;
  if (!P.buildTree().SourceDirectory.empty()) {
    for (const std::string &File : FileIndex(Build).files()) {
      const std::string Name = path::filename(File).str();
      if (Name != "cmake_install.cmake" && Name != "intro-installed.json")
        continue;
      const std::string Script = contentsOf(File);
      for (const llvm::StringRef Line : llvm::split(Script, '\n'))
        if ((Name.ends_with(".json") || Line.contains("file(INSTALL") ||
             Line.ltrim().starts_with('"')) &&
            namesHeader(Line, Header))
          return true;
    }
    return false;
  }
  return llvm::any_of(pathAndAncestors(parentOf(Header)),
                      [&](const std::string &Directory) {
                        return isWithin(Directory, P.root()) &&
                               !makefileIn(Directory).empty() &&
                               isInstalledByMake(Directory, Header);
                      });
}

bool holdsWord(llvm::StringRef Text, llvm::StringRef Word) {
  const auto IsInName = [&](size_t At) {
    return At < Text.size() && (llvm::isAlnum(Text[At]) || Text[At] == '_');
  };
  for (size_t At = Text.find(Word); At != Text.npos;
       At = Text.find(Word, At + 1))
    if (!IsInName(At - 1) && !IsInName(At + Word.size()))
      return true;
  return false;
}

} // namespace tma

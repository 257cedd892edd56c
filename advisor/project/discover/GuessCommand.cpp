// GCC records its flags in the debug info, except those for the preprocessor,
// and Clang records none unless asked to. What the preprocessor was told has to
// come from elsewhere.
#include "advisor/project/discover/GuessCommand.h"

#include "advisor/project/Files.h"
#include "advisor/project/discover/BuildTree.h"
#include "advisor/project/discover/Makefile.h"
#include "profiler/profile/UserCode.h"

#include "llvm/Support/Program.h"

namespace path = llvm::sys::path;

namespace tma {
namespace {

llvm::StringRef majorVersion(llvm::StringRef Text) {
  return Text.take_while(llvm::isDigit);
}

std::string compilerOf(const UnitInfo &Unit) {
  const llvm::StringRef Clang =
      llvm::StringRef(Unit.Producer).split("clang version ").second;
  const std::string Name = Clang.empty() ? (Unit.IsCxx ? "g++" : "gcc")
                                         : (Unit.IsCxx ? "clang++" : "clang");
  const std::string Versioned =
      Name + "-" +
      (Clang.empty() ? gccVersionOf(Unit) : majorVersion(Clang)).str();
  return llvm::sys::findProgramByName(Versioned) ? Versioned : Name;
}

/// The whole command, which -grecord-command-line puts after Clang's version.
std::optional<CompilerCall> recordedByClang(const UnitInfo &Unit) {
  const size_t Start = Unit.Producer.find(" /");
  if (Start == std::string::npos || !gccVersionOf(Unit).empty())
    return std::nullopt;
  return readCompilerCall(splitShell(Unit.Producer.substr(Start)).front(),
                          Unit.Directory);
}

/// How well a rule fits a unit; 0 if not at all.
int fitOf(const Makefile::Rule &Rule, const UnitInfo &Unit) {
  const auto [Targets, Inputs] = llvm::StringRef(Rule.Head).split(':');
  const auto Names = [](llvm::StringRef List, llvm::StringRef File) {
    return llvm::any_of(llvm::split(List, ' '), [&](llvm::StringRef Word) {
      return path::filename(Word.trim()) == path::filename(File);
    });
  };
  const std::string Extension = path::extension(Unit.Main.Path).str();
  if (Names(Inputs, Unit.Main.Path))
    return Names(Targets, Unit.Binary) ? 4 : 3;
  if (Names(Inputs, "%" + Extension) || Targets.starts_with(Extension + "."))
    return 2;
  return Names(Targets, Unit.Binary);
}

/// The flags that the makefile beside a unit would compile it with.
Words flagsInMakefile(const UnitInfo &Unit) {
  const std::string Path = makefileIn(Unit.Directory);
  if (!isTrusted(Path, Unit.Binary))
    return {};
  const Makefile File(Path, Unit.Directory);
  const auto FlagsOf = [&](llvm::StringRef Step) -> std::optional<Words> {
    const std::string Line = File.expand(Step);
    for (const Words &Simple : splitShell(llvm::StringRef(Line).ltrim("@-+")))
      if (const auto Call = readCompilerCall(Simple, Unit.Directory))
        return Call->Flags;
    return std::nullopt;
  };

  int BestFit = 0;
  Words Best;
  for (const Makefile::Rule &Rule : File.rules())
    for (const std::string &Step : Rule.Recipe)
      if (const int Fit = fitOf(Rule, Unit); Fit > BestFit)
        if (std::optional<Words> Flags = FlagsOf(Step))
          std::tie(BestFit, Best) = std::tie(Fit, *Flags);
  // A rule that only links leaves the compiling to make's built-in one.
  if (BestFit <= 1)
    llvm::append_range(Best, *FlagsOf(Unit.IsCxx ? "cc $(CXXFLAGS) $(CPPFLAGS)"
                                                 : "cc $(CFLAGS) $(CPPFLAGS)"));
  return Best;
}

bool isInstalled(const Inclusion &Header) {
  // The C++ library's headers have neither a folder nor an extension.
  return Header.Name.find_first_of("./") == std::string::npos ||
         llvm::any_of(std::array{"/usr/include", "/usr/local/include",
                                 "/usr/include/x86_64-linux-gnu",
                                 TMA_RESOURCE_DIR "/include"},
                      [&](auto Folder) { return holds(Folder, Header.Name); });
}

/// Adds to a command the directories that hold the headers it cannot find.
class HeaderSearch {
public:
  HeaderSearch(const UnitInfo &Unit, const BinaryInfo &Binary,
               FileIndex &Sources, Words &Flags)
      : Unit(Unit), Binary(Binary), Sources(Sources), Flags(Flags) {}

  void operator()(const Inclusion &Header, llvm::StringRef Includer) {
    const bool Installed = isInstalled(Header);
    // <time.h> does not mean a project's util/time.h.
    if (Installed && !Header.Quoted && !llvm::is_contained(Header.Name, '/'))
      return;
    if (searchSeen(Header.Name, Unit.Headers) || Installed ||
        searchSeen(Header.Name, dependencyFile()) || searchAbove(Header.Name))
      return;
    // Last in the order: it may be for another platform, beside namesakes of
    // this one's system headers.
    if (const auto Found = Sources.find(Header.Name, Includer))
      Flag{"-idirafter", *directoryBefore(*Found, Header.Name)}.appendTo(Flags);
  }

private:
  bool searchSeen(llvm::StringRef Name, llvm::ArrayRef<SeenFile> Files) {
    // The recorded spelling keeps __FILE__ as it was.
    for (const SeenFile &File : Files)
      for (const std::string &Path : {File.Spelling, File.Path})
        if (const auto Folder = directoryBefore(Path, Name);
            Folder && addIfItHolds(*Folder, Name))
          return true;
    return false;
  }

  /// For a header that left no trace itself, but whose neighbours did.
  bool searchAbove(llvm::StringRef Name) {
    std::set<std::string> Folders = Binary.SystemDirectories;
    for (const SeenFile &File : Unit.Headers)
      Folders.insert(parentOf(File.Path));
    for (const std::string &Folder : Folders)
      for (const std::string &Above : pathAndAncestors(Folder))
        if (!llvm::StringRef(Above).contains("/c++/") &&
            (isSystemPath(Above) || Above == Folder ||
             llvm::is_contained(Name, '/')) &&
            addIfItHolds(Above, Name))
          return true;
    return false;
  }

  bool addIfItHolds(const std::string &Folder, llvm::StringRef Name) {
    if (!holds(joinPath(Unit.Directory, Folder), Name))
      return false;
    Flag{isSystemPath(Folder) ? "-idirafter" : "-I", Folder}.appendTo(Flags);
    return true;
  }

  /// The headers listed in the file that -MD wrote for this unit.
  std::vector<SeenFile> dependencyFile() {
    std::vector<SeenFile> Files;
    const std::string Stem = path::stem(Unit.Main.Path).str();
    const std::string Name = path::filename(Unit.Main.Path).str();
    for (const std::string &Candidate :
         {Stem + ".d", Name + ".d", Name + ".o.d", Stem + ".Po"})
      if (const auto Found = Sources.find(Candidate, Unit.Binary))
        for (const Words &Line : splitShell(contentsOf(*Found)))
          for (const llvm::StringRef Word : Line)
            Files.push_back({Word.trim().str()});
    return Files;
  }

  const UnitInfo &Unit;
  const BinaryInfo &Binary;
  FileIndex &Sources;
  Words &Flags;
};

bool isForPreprocessor(const Flag &F) {
  return F.isMacro() || F.isIncludeDirectory() || F.isForcedInclude() ||
         F.Name == "-pthread";
}

Words guessFlags(const UnitInfo &Unit, const BinaryInfo &Binary) {
  const bool IsGcc = !gccVersionOf(Unit).empty();
  Words Flags = recordedFlags(Unit);
  if (!IsGcc && llvm::any_of(Binary.Needed, [](llvm::StringRef Library) {
        return Library.starts_with("libomp") || Library.starts_with("libgomp");
      }))
    Flags.emplace_back("-fopenmp");
  if (!IsGcc && llvm::is_contained(Binary.Needed, "libc++.so.1"))
    Flags.emplace_back("-stdlib=libc++");
  if (!IsGcc && Binary.IsLibrary)
    Flags.emplace_back("-fPIC");

  const Words FromMakefile = flagsInMakefile(Unit);
  for (const Flag &F : flagsIn(FromMakefile))
    if (F.isMacro() ? !Unit.MacroFlags : !IsGcc || isForPreprocessor(F))
      F.appendTo(Flags);
  if (Unit.MacroFlags)
    llvm::append_range(Flags, *Unit.MacroFlags);
  else if (!Binary.CallsAssert)
    Flags.emplace_back("-DNDEBUG");
  else if (!Binary.IsStatic && Binary.Units.size() == 1)
    std::erase(Flags, "-DNDEBUG");
  return Flags;
}

} // namespace

llvm::StringRef gccVersionOf(const UnitInfo &Unit) {
  llvm::StringRef Producer = Unit.Producer;
  return Producer.consume_front("GNU C")
             ? majorVersion(Producer.split(' ').second)
             : "";
}

Words recordedFlags(const UnitInfo &Unit) {
  if (Unit.Producer.starts_with("GNU AS"))
    return {"-g"};
  if (gccVersionOf(Unit).empty())
    return {"-O2", "-g"};
  // As in "GNU C++17 12.2.0 -mtune=generic -O2".
  const Words Producer = splitShell(Unit.Producer).front();
  Words Flags;
  for (const Flag &F : flagsIn(Producer))
    if (F.Name.starts_with('-') && F.Name != "-fpreprocessed")
      F.appendTo(Flags);
  return Flags;
}

CompileCommand guessCommand(const UnitInfo &Unit, const BinaryInfo &Binary,
                            IncludeScanner &Scanner, FileIndex &Sources) {
  CompileCommand Command = {.Directory = Unit.Directory,
                            .File = Unit.Main.Path,
                            .Spelling = Unit.Main.Spelling,
                            .Compiler = compilerOf(Unit)};
  if (const std::optional<CompilerCall> Recorded = recordedByClang(Unit)) {
    Command.Flags = Recorded->Flags;
    Command.Known = true;
    return Command;
  }
  Command.Flags = guessFlags(Unit, Binary);
  Command.Known = Unit.MacroFlags && !gccVersionOf(Unit).empty();
  Scanner.filesOf(Command, HeaderSearch(Unit, Binary, Sources, Command.Flags));
  return Command;
}

} // namespace tma

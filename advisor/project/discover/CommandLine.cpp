#include "advisor/project/discover/CommandLine.h"

#include "advisor/project/Files.h"

#include "llvm/Support/Regex.h"

namespace path = llvm::sys::path;

namespace tma {
namespace {

constexpr unsigned MaxResponseFileDepth = 8;

bool isJoined(llvm::StringRef Name) {
  return Name == "-D" || Name == "-U" || Name == "-I";
}

bool takesNextWord(llvm::StringRef Name) {
  const Flag AsFlag = {Name};
  return AsFlag.isMacro() || AsFlag.isIncludeDirectory() ||
         AsFlag.isForcedInclude() ||
         llvm::is_contained({"--param", "--sysroot", "-B", "-L", "-MF", "-MJ",
                             "-MQ", "-MT", "-Xassembler", "-Xclang", "-Xlinker",
                             "-Xpreprocessor", "-include-pch", "-isysroot",
                             "-l", "-mllvm", "-o", "-target", "-x"},
                            Name);
}

bool isCompiler(llvm::StringRef Word) {
  static const llvm::Regex Name(
      "^([a-z0-9_.]+-)*(cc|c\\+\\+|gcc|g\\+\\+|clang|clang\\+\\+|c99|icx|icpx|"
      "mpicc|mpicxx|mpic\\+\\+)(-[0-9.]+)?$");
  return !Word.contains('=') && Name.match(path::filename(Word));
}

bool isSource(llvm::StringRef Word) {
  return llvm::is_contained(
      {".c", ".C", ".c++", ".cc", ".cp", ".cpp", ".CPP", ".cxx", ".s", ".S"},
      path::extension(Word));
}

bool isLinkerInput(llvm::StringRef Word) {
  return llvm::is_contained({".a", ".la", ".lo", ".o", ".so"},
                            path::extension(Word)) ||
         Word.contains(".so.");
}

/// Flags that name what is written, or only matter to the linker.
bool concernsOutput(const Flag &F) {
  return F.Name == "-c" || F.Name.starts_with("-M") ||
         F.Name.starts_with("-Wp,-M") || F.Name.starts_with("-Wl,") ||
         F.Name.starts_with("-l") || F.Name.starts_with("-L") ||
         F.Name == "-shared" || isLinkerInput(F.Name);
}

void expandResponseFiles(llvm::ArrayRef<std::string> Line,
                         llvm::StringRef Directory, Words &Expanded,
                         unsigned Depth = 0) {
  for (const llvm::StringRef Word : Line)
    if (!Word.starts_with('@'))
      Expanded.push_back(Word.str());
    else if (Depth < MaxResponseFileDepth)
      for (const Words &Part :
           splitShell(contentsOf(joinPath(Directory, Word.drop_front()))))
        expandResponseFiles(Part, Directory, Expanded, Depth + 1);
}

/// Moves the first character or quoted piece of \p Rest to \p Word.
void takePiece(llvm::StringRef &Rest, std::string &Word) {
  const auto TakeCharacter = [&] {
    Word += Rest.take_front();
    Rest = Rest.substr(1);
  };
  if (Rest.consume_front("'")) {
    Word += Rest.split('\'').first;
    Rest = Rest.split('\'').second;
  } else if (Rest.consume_front("`")) {
    Rest = Rest.split('`').second;
  } else if (Rest.consume_front("\"")) {
    while (!Rest.empty() && !Rest.consume_front("\"")) {
      if (Rest.starts_with('\\') && Rest.find_first_of("\"\\$`", 1) == 1)
        Rest = Rest.drop_front();
      TakeCharacter();
    }
  } else {
    Rest.consume_front("\\");
    TakeCharacter();
  }
}

} // namespace

std::vector<Words> splitShell(llvm::StringRef Line) {
  constexpr llvm::StringLiteral Operators = "&|;";
  std::vector<Words> Commands(1);
  while (!(Line = Line.ltrim()).empty()) {
    if (Operators.contains(Line.front())) {
      Line = Line.ltrim(Operators);
      Commands.emplace_back();
      continue;
    }
    std::string &Word = Commands.back().emplace_back();
    while (!Line.empty() && !llvm::isSpace(Line.front()) &&
           !Operators.contains(Line.front()))
      takePiece(Line, Word);
  }
  return Commands;
}

std::string joinShell(llvm::ArrayRef<std::string> Line) {
  return llvm::join(llvm::map_range(Line,
                                    [](llvm::StringRef Word) {
                                      return "'" +
                                             llvm::join(llvm::split(Word, '\''),
                                                        "'\\''") +
                                             "'";
                                    }),
                    " ");
}

bool Flag::isIncludeDirectory() const {
  return llvm::is_contained({"-I", "-idirafter", "-iquote", "-isystem"}, Name);
}

bool Flag::isForcedInclude() const {
  return Name == "-include" || Name == "-imacros";
}

void Flag::appendTo(Words &Flags) const {
  Flags.push_back(isJoined(Name) ? (Name + Value).str() : Name.str());
  if (takesNextWord(Name) && !isJoined(Name))
    Flags.push_back(Value.str());
}

std::vector<Flag> flagsIn(llvm::ArrayRef<std::string> Flags) {
  std::vector<Flag> Result;
  while (!Flags.empty()) {
    const llvm::StringRef Word = Flags.consume_front();
    Flag &Next = Result.emplace_back(Flag{Word});
    if (takesNextWord(Word) && !Flags.empty())
      Next.Value = Flags.consume_front();
    for (const llvm::StringRef Name :
         {"-D", "-U", "-I", "-idirafter", "-iquote", "-isystem"})
      if (Word.starts_with(Name) && Word != Name)
        Next = {Name, Word.drop_front(Name.size())};
  }
  return Result;
}

std::optional<CompilerCall> readCompilerCall(llvm::ArrayRef<std::string> Line,
                                             llvm::StringRef Directory) {
  Line = Line.drop_while(std::not_fn(isCompiler));
  if (Line.empty())
    return std::nullopt;
  CompilerCall Call = {Line.front()};
  Words Expanded;
  expandResponseFiles(Line.drop_front(), Directory, Expanded);
  for (const Flag &F : flagsIn(Expanded)) {
    if (F.Name == "-o")
      Call.Output = F.Value;
    else if (!F.Name.starts_with('-') && isSource(F.Name))
      Call.Sources.push_back(F.Name.str());
    else if (F.Name.starts_with('-') && !concernsOutput(F))
      F.appendTo(Call.Flags);
  }
  return Call;
}

std::vector<CompileCommand> commandsIn(llvm::ArrayRef<std::string> Line,
                                       llvm::StringRef Directory) {
  std::vector<CompileCommand> Commands;
  if (const auto Call = readCompilerCall(Line, Directory))
    for (const std::string &Source : Call->Sources)
      Commands.push_back({.Directory = Directory.str(),
                          .File = joinPath(Directory, Source),
                          .Spelling = Source,
                          .Compiler = Call->Compiler,
                          .Flags = Call->Flags,
                          .Output = Call->Output,
                          .Known = true});
  return Commands;
}

std::vector<CompileCommand> commandsInShell(llvm::StringRef Line,
                                            std::string Directory) {
  std::vector<CompileCommand> Commands;
  for (const Words &Simple : splitShell(Line))
    if (Simple.size() == 2 && Simple.front() == "cd")
      Directory = joinPath(Directory, Simple.back());
    else
      llvm::append_range(Commands, commandsIn(Simple, Directory));
  return Commands;
}

} // namespace tma

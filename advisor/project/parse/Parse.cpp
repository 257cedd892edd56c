#include "advisor/project/Parse.h"

#include "advisor/project/Files.h"
#include "advisor/project/discover/GuessCommand.h"
#include "advisor/project/parse/GuessCheck.h"

namespace tma {
namespace {

constexpr unsigned MaxCorrections = 6;

constexpr auto RecordTheFlags =
    "build with CMake or Meson, with `bear -- make`, or with -g3 (GCC) or "
    "-grecord-command-line (Clang), so that the flags are on record";

/// Flags that a guess may lack, and without which code does not parse.
Words remediesForErrors(const CompileCommand &Command, const UnitInfo &Unit) {
  Words Remedies;
  if (gccVersionOf(Unit).empty())
    Remedies = Unit.IsCxx ? Words{"-std=gnu++20", "-std=gnu++23"}
                          : Words{"-std=gnu23"};
  if (llvm::is_contained(Command.Flags, "-DNDEBUG"))
    Remedies.emplace_back("-UNDEBUG");
  if (!Unit.IsCxx)
    Remedies.emplace_back("-D_GNU_SOURCE");
  return Remedies;
}

/// Parses with one more flag, and keeps it and the result if there is no error.
bool tryFlag(const Project &P, const std::string &Remedy,
             CompileCommand &Command, Attempt &Parsed) {
  if (Remedy.empty() || llvm::is_contained(Command.Flags, Remedy))
    return false;
  CompileCommand Changed = Command;
  if (Remedy.starts_with("-D") || Remedy.starts_with("-U")) {
    const llvm::StringRef Macro =
        llvm::StringRef(Remedy).substr(2).split('=').first;
    std::erase_if(Changed.Flags, [&](llvm::StringRef F) {
      return F.consume_front("-D") && F.split('=').first == Macro;
    });
  }
  Changed.Flags.push_back(Remedy);
  Attempt Retried = attemptParse(P, Changed, {});
  if (!Retried.Ast)
    return false;
  Command = std::move(Changed);
  Parsed = std::move(Retried);
  return true;
}

/// Corrects a guess until it parses and agrees with the debug info.
Attempt settle(const Project &P, CompileCommand &Command) {
  const UnitInfo &Unit = *P.unitOf(Command.File);
  Attempt Parsed = attemptParse(P, Command, {});
  for (const std::string &Remedy : remediesForErrors(Command, Unit))
    if (!Parsed.Ast)
      tryFlag(P, Remedy, Command, Parsed);
  if (!Parsed.Ast)
    return Parsed;

  const GuessCheck Check(P, Unit);
  std::optional<Discrepancy> Wrong = Check.compare(Parsed);
  for (unsigned Round = 0; Wrong && Round < MaxCorrections &&
                           tryFlag(P, Wrong->Remedy, Command, Parsed);
       ++Round)
    Wrong = Check.compare(Parsed);
  Command.Doubt =
      Wrong ? llvm::formatv("the flags of {0} had to be guessed, and {1}; {2}",
                            llvm::sys::path::filename(Command.File),
                            Wrong->Description, RecordTheFlags)
                  .str()
            : "";
  P.remember(Command);
  return Parsed;
}

} // namespace

ParsedUnit::ParsedUnit(std::unique_ptr<clang::ASTUnit> Ast, std::string Doubt)
    : Ast(std::move(Ast)), Doubt(std::move(Doubt)) {}
ParsedUnit::ParsedUnit(ParsedUnit &&) noexcept = default;
ParsedUnit &ParsedUnit::operator=(ParsedUnit &&) noexcept = default;
ParsedUnit::~ParsedUnit() = default;

clang::ASTContext &ParsedUnit::context() const { return Ast->getASTContext(); }

clang::Preprocessor &ParsedUnit::preprocessor() const {
  return Ast->getPreprocessor();
}

llvm::Expected<ParsedUnit> parseUnit(const Project &P,
                                     const CompileCommand &Command,
                                     const FileContents &Overrides) {
  Attempt Parsed = attemptParse(P, Command, Overrides);
  if (!Parsed.Ast)
    return failure("{0}", Parsed.FirstError);
  return ParsedUnit(std::move(Parsed.Ast), "");
}

llvm::Expected<ParsedUnit> parseUnit(const Project &P, llvm::StringRef MainFile,
                                     const FileContents &Overrides) {
  llvm::Expected<CompileCommand> Command = P.commandFor(MainFile);
  if (!Command)
    return Command.takeError();
  const bool Unchecked = !Command->Known && !Command->Doubt;
  Attempt Parsed;
  if (Unchecked)
    Parsed = settle(P, *Command);
  if (!Unchecked || llvm::any_of(Overrides, [](const auto &File) {
        return File.second != contentsOf(File.first);
      }))
    Parsed = attemptParse(P, *Command, Overrides);
  if (Parsed.Ast)
    return ParsedUnit(std::move(Parsed.Ast), Command->Doubt.value_or(""));

  const llvm::StringRef Name = llvm::sys::path::filename(Command->File);
  if (Command->Known)
    return failure("cannot parse {0}: {1}; rebuild if it has changed, or else "
                   "make that line acceptable to Clang",
                   Name, Parsed.FirstError);
  return failure("cannot parse {0}: {1}; its flags had to be guessed, so {2}",
                 Name, Parsed.FirstError, RecordTheFlags);
}

CompileCommand checkedCommand(const Project &P, CompileCommand Command) {
  if (!Command.Known && !Command.Doubt)
    settle(P, Command);
  return Command;
}

} // namespace tma

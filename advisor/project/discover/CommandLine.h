// Compiler commands, read from the text of a build.
#pragma once

#include "advisor/project/CompileCommand.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace tma {

using Words = std::vector<std::string>;

/// The simple commands in a line of shell. Substitutions are left out.
std::vector<Words> splitShell(llvm::StringRef Line);

/// The words as a line of shell.
std::string joinShell(llvm::ArrayRef<std::string> Line);

/// A compiler's command line, taken apart.
struct CompilerCall {
  std::string Compiler;
  /// `-D`, `-U` and `-I` are joined to their values. Other flags that take the
  /// next word are followed by it.
  Words Flags;
  Words Sources;
  std::string Output;
};

/// None unless the words run a C or C++ compiler, perhaps through a launcher.
std::optional<CompilerCall> readCompilerCall(llvm::ArrayRef<std::string> Line,
                                             llvm::StringRef Directory);

/// A command for each source file that the words compile.
std::vector<CompileCommand> commandsIn(llvm::ArrayRef<std::string> Line,
                                       llvm::StringRef Directory);
/// The same for a line of shell, which may change the directory.
std::vector<CompileCommand> commandsInShell(llvm::StringRef Line,
                                            std::string Directory);

/// One flag of CompileCommand::Flags.
struct Flag {
  llvm::StringRef Name;
  /// That of `-D`, `-U`, `-I`, or a flag that takes the next word.
  llvm::StringRef Value;

  bool isMacro() const { return Name == "-D" || Name == "-U"; }
  bool isIncludeDirectory() const;
  bool isForcedInclude() const;
  void appendTo(Words &Flags) const;
};

/// They refer to the words.
std::vector<Flag> flagsIn(llvm::ArrayRef<std::string> Flags);

} // namespace tma

// What the two hosts ask of libTmaEngine.so, which holds the rules. It is a
// library of its own so that the compile of a cold file need not load it.
#pragma once

#include "profiler/profile/Profile.h"
#include "rules/advice/Advise.h"

#include "llvm/Support/Path.h"

namespace tma {

struct Question {
  clang::ASTContext &AST;
  /// With the hash of the text that was parsed.
  SourceFile Main;
  std::string ProfilePath;
  Options Opts;
};

/// Whether \p File is the recorded one, perhaps in another checkout.
inline bool mayBeSameFile(const SourceFile &Recorded, const SourceFile &File) {
  using llvm::sys::path::filename;
  return Recorded.Path == File.Path ||
         (filename(Recorded.Path) == filename(File.Path) &&
          (!Recorded.Hash || Recorded.Hash == File.Hash));
}

/// A finding, ready to be shown.
struct Warning {
  std::string Rule;
  Note Headline;
  std::vector<Note> Notes;
  /// They are safe, and all in one file.
  std::vector<Edit> FixIts;
};

/// The files of which a profile may have something to say.
struct HotFiles {
  std::vector<SourceFile> Files;
};

struct Answer {
  std::vector<Warning> Warnings;
  /// Why there is less advice than there could be, each with the cure.
  std::vector<std::string> Remarks;
  /// Absent if the profile was not read.
  std::optional<HotFiles> Hot;
};

struct Engine {
  Answer (*Ask)(const Question &);
  std::vector<RuleDescription> (*DescribeRules)(llvm::StringRef Globs);
};

/// The library's only export.
extern "C" [[gnu::visibility("default")]] const Engine TmaEngine;

} // namespace tma

// A project's sources, parsed for the rules.
#pragma once

#include "advisor/analyze/Analyze.h"
#include "advisor/project/Parse.h"
#include "advisor/project/Units.h"
#include "rules/advice/Codebase.h"

#include <deque>
#include <mutex>

namespace tma {

class ProjectCode final : public Codebase {
public:
  /// \p Sources gets the user's files as the parser read them. A cached C++
  /// unit takes a few hundred megabytes.
  ProjectCode(const Project &Proj, const AnalysisOptions &Opts,
              SourceTexts &Sources, size_t MaxCachedUnits = 6)
      : Proj(Proj), Opts(Opts), MaxCachedUnits(MaxCachedUnits),
        Sources(Sources) {}

  /// The unit as it was compiled for the profiled program. Thread-safe.
  llvm::Expected<ParsedCode> parse(const std::string &MainFile);

  /// Takes note of a unit that was parsed elsewhere, and returns its options.
  Options adopt(const std::string &MainFile, const clang::ASTContext &AST);

  UnitList unitsIncluding(llvm::StringRef File) override;
  UnitList unitsMentioning(llvm::StringRef Name,
                           const UnitList &Others) override;
  llvm::Expected<ParsedCode> parse(const CodeUnit &Unit) override;
  llvm::Error tryEdits(const CodeUnit &Unit,
                       llvm::ArrayRef<Edit> Edits) override;
  bool isOwn(llvm::StringRef File) override { return Proj.isOwn(File); }
  bool isInstalled(llvm::StringRef File) override;
  std::string nameOf(llvm::StringRef File) const override;

private:
  struct Entry : CodeUnit {
    Compilation How;
  };

  /// They are listed only once a fix needs them.
  const std::deque<Entry> &entries();
  llvm::Expected<ParsedCode> parse(const Compilation &How);
  Options optionsFor(const CompileCommand &Command) const;
  llvm::Expected<FileContents> textsAfter(llvm::ArrayRef<Edit> Edits);

  const Project &Proj;
  const AnalysisOptions &Opts;
  size_t MaxCachedUnits;
  std::optional<std::deque<Entry>> Entries;
  std::map<std::string, std::string> Texts;
  std::map<std::string, bool> Installed;

  /// Guards what follows.
  std::mutex Lock;
  SourceTexts &Sources;
  /// The first few, by main file and made-up flags.
  std::map<std::vector<std::string>, std::shared_ptr<ParsedUnit>> Cache;
};

} // namespace tma

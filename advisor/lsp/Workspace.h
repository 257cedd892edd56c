// One profile, and the analyses that keep its findings true to the code.
//
// What is shown is always a finding of the text that was profiled, followed to
// where its code is now. Its fix is never followed. A proof rests on callees,
// types and other units, so a fix comes only from an analysis of exactly the
// present state of the project.
#pragma once

#include "advisor/lsp/EventLoop.h"
#include "advisor/lsp/Recording.h"
#include "advisor/lsp/Texts.h"

namespace tma::editor {

class Workspace {
public:
  using Clock = std::chrono::steady_clock;
  /// Takes a sentence for the user.
  using Teller = std::function<void(lsp::MessageType, const std::string &)>;

  Workspace(const Settings &Given, EventLoop &Loop, Texts &Files, Teller Tell)
      : Given(Given), Loop(Loop), Files(Files), Tell(std::move(Tell)) {}

  /// Reads the profile, and the store's verdicts, if they are new.
  void follow(const std::string &ProfilePath);
  /// Starts and stops analyses, given which of its files are open.
  void schedule(const std::set<std::string> &Open);
  bool isBusy() const;

  bool isLoading() const { return Loading.isRunning(); }
  /// Null if there is none yet, or it cannot be read.
  const std::shared_ptr<const Recording> &recording() const { return Loaded; }
  /// Those that had findings when they were profiled, as far as is known.
  std::set<std::string> filesWithFindings() const;

  /// The findings in a file, with positions and edits for the texts as they are
  /// now. Nothing while they are yet to be found.
  std::optional<Report> reportOn(const std::string &Path);
  /// Whether the fixes of reportOn() hold for every file on disk and in the
  /// editor. If not, the next schedule() has them checked again.
  bool confirmFixes(const std::string &Path);

private:
  /// An analysis of the profiled text, with and without the store's verdicts.
  struct Original : Analysis {
    Report Judged;
  };

  struct FileState {
    /// What serves until the whole program is analysed.
    std::optional<Original> First;
    Job Looking;
    Clock::time_point Deadline;

    std::optional<Analysis> Latest;
    uint64_t CheckedAt = 0;
    /// The rule and first position of each original finding that the latest
    /// code to parse did not bear out.
    std::set<std::tuple<std::string, unsigned, unsigned>> Refuted;
  };

  void adopt(llvm::Expected<Recording> New);
  Original judge(Analysis Made) const;
  void lookFirst(const std::string &Path);
  void analyzeWhole();
  void recheck(const std::string &Path);
  void takeRecheck(const std::string &Path, Analysis Made);
  bool needsRecheck(const std::string &Path);

  const Original *originalOf(const std::string &Path);
  const Analysis *proofFor(const std::string &Path);
  bool hasSameSources(const Report &R);
  bool hasSameCode(const Report &R);
  bool isApplied(const Fix &F, const Report &In);
  std::optional<Finding> follow(const Finding &Was, const Report &In);

  const Settings &Given;
  EventLoop &Loop;
  Texts &Files;
  Teller Tell;

  uint64_t ProfileStamp = 0, StoreStamp = 0;
  Job Loading;
  std::shared_ptr<const Recording> Loaded;
  /// Its stampOfTree(), when last taken.
  uint64_t Tree = 0;

  Job Surveying;
  std::optional<Original> Whole;
  std::map<std::string, FileState> States;

  /// One file at a time, for the texts of this generation.
  Job Rechecking;
  uint64_t Generation = 0;
  Clock::time_point LastChange;
  /// The files whose fixes were asked for since the last schedule().
  std::set<std::string> Wanted;
};

} // namespace tma::editor

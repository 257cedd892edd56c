// Runs the user's command again, with no effect on the user's files.
#pragma once

#include "advisor/project/View.h"
#include "advisor/verify/rerun/SavedInput.h"
#include "advisor/verify/rerun/StartingState.h"
#include "profiler/profile/Profile.h"

#include <map>

namespace tma {

using Seconds = std::chrono::duration<double>;

/// All that one rerun left behind. It stays on disk for as long as this lives.
struct Observation {
  Outcome Ended;
  Descriptor Stdout, Stderr;
  /// For each regular file that it wrote, where to read what it wrote.
  std::map<std::string, std::string> Written;
  /// The other paths that it changed, each with a word on what is there now.
  std::map<std::string, std::string> Others;

  View Files;
  std::vector<Descriptor> Appended;

  std::vector<std::string> streams() const {
    return {Stdout.path(), Stderr.path()};
  }
};

/// One build of the program, among the files that the first run started from.
class Rerunner {
public:
  /// The arguments must outlive the result.
  static llvm::Expected<Rerunner> create(const View &Build, const Run &First,
                                         const StartingState &Start);

  llvm::Expected<Observation> run(Seconds Timeout,
                                  Escort *With = nullptr) const;

  const View &files() const { return Files; }
  const Run &first() const { return *First; }
  llvm::Expected<Replay> input() const;

private:
  Rerunner(View Files, const Run &First, const StartingState &Start)
      : Files(std::move(Files)), First(&First), Start(&Start) {}
  llvm::Error collectChanges(Observation &Seen) const;

  View Files;
  const Run *First;
  const StartingState *Start;
};

} // namespace tma

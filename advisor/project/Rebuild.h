// Builds the program again with some files changed. The user's own build runs
// in a private view of the file system, so it remakes only what depends on the
// change, every path stays what it was, and the user's files are not touched.
#pragma once

#include "advisor/project/Project.h"
#include "advisor/project/View.h"

namespace tma {

/// One build of the program.
struct Variant {
  /// The file system as it would be had the user edited and built. To run the
  /// variant, run the user's own command in a branch() of it.
  View Files;
  /// The paths, within the view, of the project's binaries, the main one first.
  std::vector<std::string> Binaries;
  FileContents Edits;
};

/// Whether all binaries of two variants load the same code and data.
bool sameMachineCode(const Variant &A, const Variant &B);

/// How to run a variant outside its view, as the profiler must.
struct Standalone {
  /// Empty if the project builds only libraries.
  std::string Executable;
  /// NAME=value settings that make it load the variant's shared libraries.
  std::vector<std::string> Environment;
};

/// The files last as long as the variant does.
llvm::Expected<Standalone> standalone(Variant &V);

struct CheckResult {
  bool Passed = false;
  /// Its stdout and stderr together.
  std::string Output;
  /// Every file that it executed.
  std::vector<std::string> Executed;
};

/// Runs a shell command, the user's `--check`, on the programs that are there.
llvm::Expected<CheckResult>
checkAsItIs(View &Files, llvm::StringRef Command, const std::string &Directory,
            std::optional<std::chrono::duration<double>> Timeout);

class Rebuilder {
public:
  /// \p BuildCommand is the user's `--build`, and \p Directory is where it and
  /// the check run.
  static llvm::Expected<Rebuilder> create(const Project &P,
                                          llvm::StringRef Directory,
                                          llvm::StringRef BuildCommand = "");
  Rebuilder(Rebuilder &&) noexcept;
  ~Rebuilder();

  /// Remakes what an edit of \p Files would, without the edit. Call it first:
  /// it also finds the way to build that reproduces the user's binaries, and
  /// fails if their sources have changed since.
  llvm::Expected<Variant> baseline(llvm::ArrayRef<std::string> Files);

  /// Whether the baseline has the very machine code of the user's binaries. If
  /// not, a flag that left no trace may be missing from it.
  bool reproducesBinaries() const;

  /// An error here, after a good baseline, means that the edit does not build.
  llvm::Expected<Variant> rebuild(const FileContents &Edits);

  /// Compiles \p Units again, after \p Prepare has had the view.
  llvm::Expected<Variant>
  recompile(llvm::ArrayRef<std::string> Units,
            llvm::function_ref<llvm::Error(View &)> Prepare);

  /// Compiles every unit again, with \p Flags after its own.
  llvm::Expected<Variant> withFlags(const std::vector<std::string> &Flags);

  /// Runs a shell command, the user's `--check`, in a branch of the variant's
  /// view, having rebuilt the programs that it runs.
  llvm::Expected<CheckResult>
  check(const Variant &V, llvm::StringRef Command,
        std::optional<std::chrono::duration<double>> Timeout = std::nullopt);

private:
  struct State;
  explicit Rebuilder(std::unique_ptr<State> Impl);
  std::unique_ptr<State> Impl;
};

} // namespace tma

// A private, copy-on-write view of the whole file system.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tma {

class Escort;
class Overlay;

struct Invocation {
  /// The program is searched for in PATH.
  std::vector<std::string> Arguments;
  std::string Directory;
  /// NAME=value settings on top of this process's environment.
  std::vector<std::string> Environment;
  /// What becomes its stdin, stdout and stderr; -1 stands for /dev/null.
  std::array<int, 3> Streams = {-1, -1, -1};
  std::optional<std::chrono::duration<double>> Timeout;
  /// May be null.
  Escort *With = nullptr;
};

struct Outcome {
  /// As a shell gives it: 128 + N after signal N.
  int ExitStatus = 0;
  bool TimedOut = false;
  /// From the program's exec to its exit, less the time taken to copy files.
  double WallSeconds = 0;
  /// User and system time, with that of the children it waited for.
  double CpuSeconds = 0;
  /// Every file that it or its descendants executed, in order.
  std::vector<std::string> Executed;
};

/// Commands that run in a view see every file at its usual path, but what they
/// write, rename or remove changes only for the view. It needs no privileges.
/// The cost is a copy of each file that changes, and two context switches for
/// each system call that takes a path. Its storage is removed with it, however
/// this process ends. Devices, /proc and /sys are shared.
class View {
public:
  static llvm::Expected<View> create();
  View(View &&) noexcept;
  View &operator=(View &&) noexcept;
  ~View();

  /// A view that starts as this one is now. It copies nothing, so this one must
  /// not change while the new one is in use.
  llvm::Expected<View> branch() const;

  /// Waits for the command, then kills what it left running. Thread-safe. The
  /// processes are traced, so they cannot be profiled or debugged.
  llvm::Expected<Outcome> run(const Invocation &Command);

  /// A NAME=value setting for the commands in this view, but not its branches.
  void define(std::string Setting) { Settings.push_back(std::move(Setting)); }

  /// These make the directories that \p Path lacks.
  llvm::Error write(llvm::StringRef Path, llvm::StringRef Contents);
  /// Copies a real file, link or empty directory, with its mode and times.
  llvm::Error copyIn(llvm::StringRef Path, llvm::StringRef RealFile);
  /// With all that is in it.
  llvm::Error remove(llvm::StringRef Path);
  /// Makes \p Path a symbolic link.
  llvm::Error link(llvm::StringRef Path, llvm::StringRef Target);

  /// Where this process can read what the view has at \p Path.
  std::string storageOf(llvm::StringRef Path) const;

  /// The paths written, created or removed in this view, not counting the one
  /// that it branched from; sorted. Nothing is at storageOf() a removed one.
  std::vector<std::string> changes() const;

private:
  explicit View(std::shared_ptr<Overlay> Files);
  std::shared_ptr<Overlay> Files;
  std::vector<std::string> Settings;
};

} // namespace tma

// What a run read from stdin, to be given to reruns in the same way: a file as
// a file, and a pipe through a pipe.
#pragma once

#include "advisor/verify/rerun/Descriptor.h"

#include <memory>
#include <thread>

namespace tma {

class SavedFiles;

/// One rerun's stdin.
struct Replay {
  /// Comes first, so that the pipe is closed before this waits for its writer.
  std::jthread Writer;
  Descriptor Input;
};

class SavedInput {
public:
  /// Until stop(), copies what is read from our stdin, if that is a pipe.
  static llvm::Expected<std::unique_ptr<SavedInput>> start();
  /// \p Files has the earlier state of an input that the run changed.
  llvm::Error stop(const SavedFiles &Files);

  llvm::Expected<Replay> replay() const;

private:
  void relay(Descriptor To, int Stop);

  Descriptor Contents;
  /// Where reading began, if stdin is a file.
  std::optional<off_t> Offset;
  std::string Name;

  Descriptor OriginalInput;
  Pipe Stop;
  std::jthread Relay;
  bool Complete = true;
};

} // namespace tma

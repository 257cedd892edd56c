// What the first run of a program started from, kept so that reruns can start
// from it too: the files that it went on to change, and its input.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace tma {

class SavedFiles;
class SavedInput;

struct StartingState {
  /// Calls \p Launch, which starts the program and waits for it, on a thread of
  /// its own. The program's effects are real, and it keeps its terminal.
  /// \p Launch is called in any case; an error says why there can be no reruns.
  static llvm::Expected<StartingState>
  capture(llvm::function_ref<void()> Launch);

  /// Null for the files as they are now.
  std::shared_ptr<const SavedFiles> Files;
  /// Null for no input.
  std::shared_ptr<const SavedInput> Input;
};

} // namespace tma

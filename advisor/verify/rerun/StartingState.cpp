#include "advisor/verify/rerun/StartingState.h"

#include "advisor/verify/rerun/Intercept.h"
#include "advisor/verify/rerun/SavedFiles.h"
#include "advisor/verify/rerun/SavedInput.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace tma {
namespace {

Error noteCall(const FileCall &Call, SavedFiles &Files) {
  if (Call.Does != FileCall::Kind::ReadInput)
    return Files.saveBefore(Call);
  if (!sys::fs::equivalent("/proc/" + Twine(Call.Thread) + "/fd/0",
                           "/proc/self/fd/0"))
    return Error::success();
  return createStringError("the program reads from the terminal, which cannot "
                           "be replayed; give it its input with < or |");
}

Expected<StartingState> watch(function_ref<void()> Launch) {
  auto Store = ScratchDirectory::create();
  if (!Store)
    return Store.takeError();
  auto Files = std::make_shared<SavedFiles>(std::move(*Store));
  std::shared_ptr<SavedInput> Input;
  if (Error Failure = SavedInput::start().moveInto(Input))
    return Failure;

  // After an obstacle the program runs on, since its results are wanted.
  std::string Obstacle;
  const auto Note = [&](Error Failure) {
    const std::string Message = toString(std::move(Failure));
    if (Obstacle.empty())
      Obstacle = Message;
  };
  Note(interceptFileCalls({.ReadsOfInput = isatty(STDIN_FILENO) != 0},
                          Afterwards::Proceed, Launch,
                          [&](const FileCall &Call) -> Reply {
                            if (Obstacle.empty())
                              Note(noteCall(Call, *Files));
                            return Proceed{};
                          }));
  Note(Input->stop(*Files));
  if (!Obstacle.empty())
    return createStringError(Obstacle);
  return StartingState{Files, Input};
}

} // namespace

Expected<StartingState> StartingState::capture(function_ref<void()> Launch) {
  bool Launched = false;
  Expected<StartingState> State = watch([&] {
    Launched = true;
    Launch();
  });
  if (!Launched)
    Launch();
  return State;
}

} // namespace tma

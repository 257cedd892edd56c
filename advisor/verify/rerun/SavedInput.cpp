#include "advisor/verify/rerun/SavedInput.h"

#include "advisor/verify/rerun/Intercept.h"
#include "advisor/verify/rerun/SavedFiles.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

using namespace llvm;

namespace tma {
namespace {

constexpr int PipeBytes = 1 << 16;

/// False if \p Stop became readable instead.
bool await(int File, short Event, int Stop) {
  pollfd Events[] = {{File, Event, 0}, {Stop, POLLIN, 0}};
  while (poll(Events, std::size(Events), -1) < 0) {
  }
  return !Events[1].revents;
}

/// The bytes left in a pipe when it is empty or \p Stop is readable.
size_t awaitDrained(int Pipe, int Stop) {
  // No event says that a pipe has become empty.
  constexpr int LongestNapMs = 16;
  pollfd Stopped = {Stop, POLLIN, 0};
  int Unread = 0;
  for (int NapMs = 1;
       !ioctl(Pipe, FIONREAD, &Unread) && Unread && !Stopped.revents;
       NapMs = std::min(2 * NapMs, LongestNapMs))
    poll(&Stopped, 1, NapMs);
  return Unread;
}

bool writeAll(int File, StringRef Bytes, int Stop) {
  while (!Bytes.empty() && await(File, POLLOUT, Stop)) {
    const ssize_t Written = write(File, Bytes.data(), Bytes.size());
    if (Written < 0 && errno != EAGAIN)
      return false;
    Bytes = Bytes.drop_front(std::max<ssize_t>(Written, 0));
  }
  return Bytes.empty();
}

} // namespace

Expected<std::unique_ptr<SavedInput>> SavedInput::start() {
  auto Saved = std::make_unique<SavedInput>();
  struct stat Status{};
  fstat(STDIN_FILENO, &Status);
  if (!S_ISFIFO(Status.st_mode) && !S_ISSOCK(Status.st_mode)) {
    if (Status.st_mode && !isatty(STDIN_FILENO)) {
      std::error_code Failed;
      Saved->Contents = Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
      Saved->Offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
      Saved->Name =
          std::filesystem::read_symlink(Saved->Contents.path(), Failed);
    }
    return Saved;
  }

  Pipe Inner;
  if (Error Failure = makeScratchFile().moveInto(Saved->Contents))
    return Failure;
  if (Error Failure = makePipe().moveInto(Saved->Stop))
    return Failure;
  if (Error Failure = makePipe().moveInto(Inner))
    return Failure;
  Saved->OriginalInput = Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  dup2(Inner.Read.get(), STDIN_FILENO);
  const BlockedSignals ForTheNewThread;
  Saved->Relay = std::jthread(&SavedInput::relay, Saved.get(),
                              std::move(Inner.Write), Saved->Stop.Read.get());
  return Saved;
}

void SavedInput::relay(Descriptor To, int Stop) {
  const int From = OriginalInput.get();
  fcntl(To.get(), F_SETFL, O_NONBLOCK);

  // A program that never reads must leave the input to whoever comes next, as
  // in `while read`. So the first bytes are shown, and taken only once read.
  if (!await(From, POLLIN, Stop))
    return;
  size_t Shown = std::max<ssize_t>(tee(From, To.get(), PipeBytes, 0), 0);
  Shown -= awaitDrained(To.get(), Stop);

  std::vector<char> Buffer(PipeBytes);
  while (Shown || await(From, POLLIN, Stop)) {
    const ssize_t Size = read(From, Buffer.data(), Shown ? Shown : PipeBytes);
    if (Size <= 0)
      return;
    const StringRef Bytes(Buffer.data(), Size);
    Complete &= writeAll(Contents.get(), Bytes, -1);
    if (Shown)
      Shown -= Size;
    else if (!writeAll(To.get(), Bytes, Stop))
      return;
  }
}

Error SavedInput::stop(const SavedFiles &Files) {
  if (const std::optional<std::string> Earlier = Files.earlier(Name))
    Contents = Descriptor(open(Earlier->c_str(), O_RDONLY | O_CLOEXEC));
  if (!Relay.joinable())
    return Error::success();
  std::ignore = write(Stop.Write.get(), "", 1);
  Relay.join();
  dup2(OriginalInput.get(), STDIN_FILENO);
  return Complete ? Error::success()
                  : createStringError("there is no room for a copy of the "
                                      "input; set TMPDIR to a larger disk");
}

Expected<Replay> SavedInput::replay() const {
  Descriptor File(open(Contents ? Contents.path().c_str() : "/dev/null",
                       O_RDONLY | O_CLOEXEC));
  if (!File)
    return cannot("read the program's input again");
  if (Offset || !Contents) {
    lseek(File.get(), Offset.value_or(0), SEEK_SET);
    return Replay{.Input = std::move(File)};
  }

  Expected<Pipe> Ends = makePipe();
  if (!Ends)
    return Ends.takeError();
  const BlockedSignals ForTheNewThread;
  std::jthread Writer(
      [](const Descriptor &From, Descriptor To) {
        while (sendfile(To.get(), From.get(), nullptr, PipeBytes) > 0) {
        }
      },
      std::move(File), std::move(Ends->Write));
  return Replay{std::move(Writer), std::move(Ends->Read)};
}

} // namespace tma

#include "advisor/verify/rerun/Rerun.h"

#include "advisor/verify/rerun/SavedFiles.h"

#include <fcntl.h>
#include <sys/sendfile.h>

using namespace llvm;
namespace fs = std::filesystem;

namespace tma {
namespace {

/// A copy of a file from \p Offset on.
Expected<Descriptor> tailOf(const std::string &Path, off_t Offset) {
  const Descriptor Whole(open(Path.c_str(), O_RDONLY | O_CLOEXEC));
  Expected<Descriptor> Tail = makeScratchFile();
  if (!Tail)
    return Tail;
  while (const ssize_t Copied =
             sendfile(Tail->get(), Whole.get(), &Offset, 1 << 30))
    if (Copied < 0)
      return cannot("copy " + Path);
  return Tail;
}

std::string describe(const fs::path &Stored) {
  std::error_code Failed;
  switch (fs::symlink_status(Stored, Failed).type()) {
  case fs::file_type::not_found:
    return "removed";
  case fs::file_type::directory:
    return "a directory";
  case fs::file_type::symlink:
    return "a link";
  default:
    return "a special file";
  }
}

} // namespace

Expected<Rerunner> Rerunner::create(const View &Build, const Run &First,
                                    const StartingState &Start) {
  Expected<View> Files = Build.branch();
  if (!Files)
    return Files.takeError();
  if (Start.Files)
    if (Error Failure = Start.Files->restore(*Files))
      return Failure;
  return Rerunner(std::move(*Files), First, Start);
}

Expected<Replay> Rerunner::input() const {
  return Start->Input ? Start->Input->replay() : SavedInput().replay();
}

Expected<Observation> Rerunner::run(Seconds Timeout, Escort *With) const {
  Expected<View> Branch = Files.branch();
  if (!Branch)
    return Branch.takeError();
  Observation Seen{.Files = std::move(*Branch)};
  for (Descriptor *Stream : {&Seen.Stdout, &Seen.Stderr})
    if (Error Failure = makeScratchFile().moveInto(*Stream))
      return Failure;
  Expected<Replay> In = input();
  if (!In)
    return In.takeError();

  const Invocation Command{
      .Arguments = First->Command,
      .Directory = First->Directory,
      .Streams = {In->Input.get(), Seen.Stdout.get(), Seen.Stderr.get()},
      .Timeout = Timeout,
      .With = With};
  if (Error Failure = Seen.Files.run(Command).moveInto(Seen.Ended))
    return Failure;
  if (Error Failure = collectChanges(Seen))
    return Failure;
  return Seen;
}

Error Rerunner::collectChanges(Observation &Seen) const {
  std::error_code Failed;
  for (const std::string &Path : Seen.Files.changes()) {
    std::string Stored = Seen.Files.storageOf(Path);
    const fs::file_status Status = fs::symlink_status(Stored, Failed);
    const std::string Earlier = Files.storageOf(Path);
    if (!fs::is_regular_file(Status)) {
      // A temporary file that came and went is no result.
      if (describe(Stored) != describe(Earlier))
        Seen.Others[Path] = describe(Stored);
      continue;
    }
    // What earlier runs left in a log is no result of this one.
    if (Start->Files && Start->Files->appendedTo(Path)) {
      const auto Size = static_cast<off_t>(fs::file_size(Earlier, Failed));
      if (Error Failure =
              tailOf(Stored, Size).moveInto(Seen.Appended.emplace_back()))
        return Failure;
      Stored = Seen.Appended.back().path();
    }
    Seen.Written[Path] = Stored;
  }
  return Error::success();
}

} // namespace tma

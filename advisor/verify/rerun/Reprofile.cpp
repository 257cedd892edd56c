// A view traces the processes in it, and so does the recorder; a process cannot
// have both. So a variant is recorded outside its view, under a cruder cover:
// it sees files as the view has them, and writes, removes and renames private
// copies. Of any other change it is told that it succeeded, when nothing was
// done. That is always safe, and nearly always faithful enough to show where
// the time goes. Results are never judged from such a run.
#include "advisor/verify/rerun/Reprofile.h"

#include "advisor/verify/rerun/Intercept.h"
#include "profiler/collect/Recorder.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <set>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

using namespace llvm;
namespace fs = std::filesystem;

namespace tma {
namespace {

class Cover {
public:
  explicit Cover(View Files) : Files(std::move(Files)) {}

  Reply handle(const FileCall &Call) {
    if (Call.Does == FileCall::Kind::Opaque)
      return Pretend{ENOSYS};
    if (Call.Does == FileCall::Kind::Inspect)
      return inspect(Call);
    if (Call.Does != FileCall::Kind::Open)
      return Pretend{change(Call)};
    if (Call.Files.empty())
      return Pretend{ENOTDIR};
    const auto &[Path, How] = Call.Files.front();
    if (isKernelPath(Path)) {
      if (changesFile(How) && !isHarmlessDevice(Path))
        return Pretend{EACCES};
      return Proceed{};
    }
    if (changesFile(How))
      return openPrivately(Path, Call.OpenFlags);
    if (isReal(Path))
      return Proceed{};
    return openFile(Files.storageOf(Path), Call.OpenFlags);
  }

private:
  bool isReal(const std::string &Path) const {
    const std::string Stored = Files.storageOf(Path);
    std::error_code Failed;
    return Stored == Path ||
           (fs::is_directory(Stored, Failed) && fs::is_directory(Path, Failed));
  }

  /// A database, for one, checks that the file it opened is still at its path.
  Reply inspect(const FileCall &Call) const {
    if (Call.Files.empty() || isKernelPath(Call.Files.front().Path) ||
        isReal(Call.Files.front().Path))
      return Proceed{};
    const std::string Stored = Files.storageOf(Call.Files.front().Path);
    const auto Give = [&](auto &Result, int Argument) {
      const iovec Ours = {&Result, sizeof Result},
                  Theirs = {reinterpret_cast<void *>(Call.Arguments[Argument]),
                            sizeof Result};
      return process_vm_writev(Call.Thread, &Ours, 1, &Theirs, 1, 0) < 0
                 ? EFAULT
                 : 0;
    };
    struct stat Plain{};
    struct statx Extended{};
    if (stat(Stored.c_str(), &Plain) != 0 ||
        statx(AT_FDCWD, Stored.c_str(), 0, STATX_BASIC_STATS, &Extended) != 0)
      return Pretend{errno};
    switch (Call.Number) {
    case SYS_stat:
    case SYS_lstat:
      return Pretend{Give(Plain, 1)};
    case SYS_newfstatat:
      return Pretend{Give(Plain, 2)};
    case SYS_statx:
      return Pretend{Give(Extended, 4)};
    default:
      return Pretend{};
    }
  }

  /// Returns the call's errno.
  int change(const FileCall &Call) {
    if (Call.Files.empty() || any_of(Call.Files, [](const FileUse &File) {
          return isKernelPath(File.Path);
        }))
      return 0;
    const auto &[Path, How] = Call.Files.front();
    const std::string Stored = Files.storageOf(Path);
    std::error_code Failed;
    const fs::file_status Status = fs::symlink_status(Stored, Failed);
    const auto Done = [](Error Result) {
      return errorToBool(std::move(Result)) ? EIO : 0;
    };
    if (Call.Number == SYS_mkdir || Call.Number == SYS_mkdirat) {
      if (fs::exists(Status))
        return EEXIST;
      // A view makes the directories that a file lacks.
      const std::string Seed = Path + "/seed";
      return Done(Files.write(Seed, "")) ? EIO : Done(Files.remove(Seed));
    }
    if (!is_contained({Use::Discard, Use::RemoveDirectory, Use::Move}, How))
      return 0;
    if (!fs::exists(Status))
      return ENOENT;
    if (fs::is_directory(Status) &&
        (How != Use::RemoveDirectory || !fs::is_empty(Stored, Failed)))
      return 0;
    if (How == Use::Move) {
      const std::string &To = Call.Files.back().Path;
      if (To == Path)
        return 0;
      if (Done(Files.copyIn(To, Stored)))
        return EIO;
      Private.insert(To);
    }
    Private.erase(Path);
    return Done(Files.remove(Path));
  }

  static Reply openFile(const std::string &Path, int Flags) {
    // Not to hang on a named pipe. It changes nothing for other files.
    const int File = open(Path.c_str(), Flags | O_CLOEXEC | O_NONBLOCK, 0600);
    if (File < 0)
      return Pretend{errno};
    return Descriptor(File);
  }

  Reply openPrivately(const std::string &Path, int Flags) {
    if ((Flags & O_TMPFILE) == O_TMPFILE)
      return Proceed{};
    const std::string Stored = Files.storageOf(Path);
    std::error_code Failed;
    const bool Exists = fs::exists(Stored, Failed);
    if (Exists ? (Flags & O_EXCL) : !(Flags & O_CREAT))
      return Pretend{Exists ? EEXIST : ENOENT};
    if (!Private.contains(Path)) {
      if (errorToBool(Exists && !(Flags & O_TRUNC) ? Files.copyIn(Path, Stored)
                                                   : Files.write(Path, "")))
        return Pretend{EIO};
      Private.insert(Path);
    }
    return openFile(Files.storageOf(Path), (Flags & ~O_EXCL) | O_NOFOLLOW);
  }

  View Files;
  std::set<std::string> Private;
};

/// The user's command, with the variant in place of the program.
Expected<std::vector<std::string>> commandFor(Variant &Build,
                                              const Run &First) {
  Expected<Standalone> Outside = standalone(Build);
  if (!Outside)
    return Outside.takeError();
  std::vector<std::string> Command = First.Command;
  const auto Program = find_if(Command, [&](const std::string &Word) {
    return namesProgram(Word, First.Directory, Build.Binaries.front());
  });
  if (!Outside->Executable.empty()) {
    if (Program == Command.end())
      return createStringError("the command starts the program indirectly");
    *Program = Outside->Executable;
  }
  Command.insert(Command.begin(), Outside->Environment.begin(),
                 Outside->Environment.end());
  Command.insert(Command.begin(), "env");
  return Command;
}

} // namespace

bool namesProgram(StringRef Word, const std::string &Directory,
                  StringRef Binary) {
  if (Word.empty())
    return false;
  const ErrorOr<std::string> Found = sys::findProgramByName(Word);
  return Found &&
         sys::fs::equivalent((fs::path(Directory) / *Found).native(), Binary);
}

Expected<Profile> reprofile(Variant &Build, const Rerunner &Program,
                            Seconds Timeout, bool ForTraining) {
  RecordOptions Options{.Program = {.Directory = Program.first().Directory}};
  Options.ForTraining = ForTraining;
  if (Error Failure =
          commandFor(Build, Program.first()).moveInto(Options.Program.Command))
    return Failure;
  Expected<Replay> In = Program.input();
  if (!In)
    return In.takeError();
  const Descriptor Nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  Options.Program.Streams = {In->Input.get(), Nowhere.get(), Nowhere.get()};
  Expected<View> Files = Program.files().branch();
  if (!Files)
    return Files.takeError();
  // What the shell opened for the first run, as in `3>results`, is not for
  // this.
  close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);

  Cover Guard(std::move(*Files));
  const auto Deadline = std::chrono::steady_clock::now() + Timeout;
  std::optional<Expected<Profile>> Recorded;
  if (Error Failure = interceptFileCalls(
          {.OpensToRead = true, .Inspections = true}, Afterwards::Fail,
          [&] { Recorded.emplace(record(Options)); },
          [&](const FileCall &Call) {
            // It may be retrying for ever what the cover only pretends to do.
            if (std::chrono::steady_clock::now() > Deadline)
              kill(Call.Thread, SIGKILL);
            return Guard.handle(Call);
          }))
    return Failure;
  if (!*Recorded)
    return Recorded->takeError();

  Profile &P = **Recorded;
  // The recorder outlives Ctrl-C, but the user meant all of this to stop.
  for (const int Signal : {SIGINT, SIGTERM})
    if (P.Recorded.ExitStatus == 128 + Signal)
      raise(Signal);
  for (SourceFile &File : P.Files)
    if (const auto Edited = Build.Edits.find(File.Path);
        Edited != Build.Edits.end())
      File = {File.Path, hashSource(Edited->second)};
  return std::move(P);
}

} // namespace tma

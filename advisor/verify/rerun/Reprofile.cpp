// A view traces the processes in it, and so does the recorder; a process cannot
// have both. So a variant is recorded outside its view, under a cruder cover:
// it opens files as the view has them, writes to private copies, and is told
// that any other change succeeded when nothing was done. That is always safe,
// and nearly always faithful enough to show where the time goes. Results are
// never judged from such a run.
#include "advisor/verify/rerun/Reprofile.h"

#include "advisor/verify/rerun/Intercept.h"
#include "profiler/collect/Recorder.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <set>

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
    if (Call.Does != FileCall::Kind::Open)
      return Pretend{};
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
    const std::string Stored = Files.storageOf(Path);
    std::error_code Failed;
    if (Stored == Path ||
        (fs::is_directory(Stored, Failed) && fs::is_directory(Path, Failed)))
      return Proceed{};
    return openFile(Stored, Call.OpenFlags);
  }

private:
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
          {.OpensToRead = true}, Afterwards::Fail,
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

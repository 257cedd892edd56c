#include "advisor/project/view/ScratchDirectory.h"

#include "advisor/project/Files.h"

#include "llvm/Support/Errno.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tma {
namespace {

// The second try is for read-only directories, and for files that a dying
// compiler made during the first.
constexpr auto JanitorScript =
    R"(read _; rm -rf -- "$0" || { chmod -R u+rwx -- "$0"; rm -rf -- "$0"; })";

/// Returns an error number. Its own session keeps Ctrl-C from the janitor.
int spawnJanitor(pid_t &Pid, const std::string &Path, int Input) {
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_adddup2(&Actions, Input, STDIN_FILENO);
  for (int Output : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&Actions, Output, "/dev/null", O_WRONLY,
                                     0);
  posix_spawn_file_actions_addclosefrom_np(&Actions, STDERR_FILENO + 1);
  posix_spawnattr_t Attributes;
  posix_spawnattr_init(&Attributes);
  posix_spawnattr_setflags(&Attributes, POSIX_SPAWN_SETSID);

  const char *Arguments[] = {"sh", "-c", JanitorScript, Path.c_str(), nullptr};
  const char *Environment[] = {"PATH=/usr/bin:/bin", nullptr};
  const int Failure = posix_spawn(&Pid, "/bin/sh", &Actions, &Attributes,
                                  const_cast<char **>(Arguments),
                                  const_cast<char **>(Environment));
  posix_spawnattr_destroy(&Attributes);
  posix_spawn_file_actions_destroy(&Actions);
  return Failure;
}

} // namespace

llvm::Expected<std::unique_ptr<ScratchDirectory>> ScratchDirectory::create() {
  llvm::SmallString<64> Parent;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, Parent);
  const auto Refused = [&](int Number) {
    return failure("cannot make a scratch directory in {0}: {1}; set TMPDIR to "
                   "a writable directory",
                   Parent, llvm::sys::StrError(Number));
  };

  if (struct statvfs Mount;
      statvfs(Parent.c_str(), &Mount) == 0 && (Mount.f_flag & ST_NOEXEC))
    return failure("programs cannot run from {0}; set TMPDIR to a directory "
                   "that is not mounted noexec",
                   Parent);

  std::unique_ptr<ScratchDirectory> Scratch(new ScratchDirectory);
  Scratch->Path = joinPath(canonicalPath(Parent), "tma-XXXXXX");
  int Ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) != 0)
    return Refused(errno);
  Scratch->Lifeline = Ends[0];
  const int Failure =
      mkdtemp(Scratch->Path.data())
          ? spawnJanitor(Scratch->Janitor, Scratch->Path, Ends[1])
          : errno;
  close(Ends[1]);
  if (Failure) {
    rmdir(Scratch->Path.c_str());
    return Refused(Failure);
  }
  return Scratch;
}

ScratchDirectory::~ScratchDirectory() {
  // Closing would not do while a forked child holds a copy of the socket.
  shutdown(Lifeline, SHUT_RDWR);
  close(Lifeline);
  if (Janitor > 0)
    llvm::sys::RetryAfterSignal(-1, waitpid, Janitor, nullptr, 0);
}

} // namespace tma

#include "profiler/collect/QuickExit.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tma {
namespace {

/// It shares even errno with us, so it makes only calls that succeed.
int outlive(void *Pipe) {
  dup2(*static_cast<int *>(Pipe), STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  char None = 0;
  return static_cast<int>(syscall(SYS_read, STDIN_FILENO, &None, 1));
}

} // namespace

void leaveMemoryToAnHeir() {
  alignas(16) static std::array<char, 64 << 10> Stack;
  // Our end closes once the last of our threads has let go of the memory.
  static std::array<int, 2> Pipe;
  if (pipe2(Pipe.data(), O_CLOEXEC) != 0)
    return;
  sigset_t All, Before;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Before);
  clone(outlive, Stack.end(), CLONE_VM | SIGCHLD, Pipe.data());
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
}

} // namespace tma

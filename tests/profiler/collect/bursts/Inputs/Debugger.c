// Attaches to its own children, which fails if somebody else has.
#include "Subject.h"

#include <signal.h>
#include <sys/ptrace.h>

int main(void) {
  REPEAT {
    const pid_t child = fork();
    if (child == 0)
      for (;;)
        work(2000);
    work(100000);
    CHECK(ptrace(PTRACE_SEIZE, child, 0, 0) == 0);
    kill(child, SIGKILL);
    CHECK(statusOf(child) == SIGKILL);
  }
}

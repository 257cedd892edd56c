// Programs that shut the tracer out, or change who they are.
#include "Subject.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static char **arguments;

static void compute(void) { REPEAT work(2000); }

static void sandboxed(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  setvbuf(stdout, NULL, _IONBF, 0);
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
  compute();
}

static void sandboxedLater(void) {
  work(5000000);
  sandboxed();
}

static void undumpable(void) {
  CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
  compute();
}

static void dropsRoot(void) {
  CHECK(setuid(65534) == 0);
  compute();
}

// Tries to become the set-uid program that the next argument names, again and
// again, with a long argument list to keep each exec in the kernel for a while.
static void execsPrivileged(void) {
  static char *command[4000];
  for (size_t i = 0; i + 1 < sizeof command / sizeof *command; i++)
    command[i] = "isRoot";
  REPEAT {
    const pid_t child = fork();
    work(100000);
    if (child == 0)
      CHECK(execv(arguments[2], command) == 0);
    CHECK(statusOf(child) == 0);
  }
}

static void isRoot(void) { _exit(geteuid() != 0); }

int main(int argc, char **argv) {
  arguments = argv;
  SCENARIO(compute);
  SCENARIO(sandboxed);
  SCENARIO(sandboxedLater);
  SCENARIO(undumpable);
  SCENARIO(dropsRoot);
  SCENARIO(execsPrivileged);
  SCENARIO(isRoot);
  return 2;
}

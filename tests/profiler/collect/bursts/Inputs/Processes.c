// Threads and processes that come and go.
#include "Subject.h"

#include <signal.h>
#include <spawn.h>

static char **arguments;

static void compute(void) { REPEAT work(2000); }

static void *workBriefly(void *unused) {
  work(20000);
  return unused;
}

static void *workOn(void *unused) {
  compute();
  return unused;
}

static void *workForever(void *unused) {
  for (;;)
    work(2000);
  return unused;
}

static void threads(void) {
  const pthread_t lasting = start(workOn);
  REPEAT {
    const pthread_t a = start(workBriefly);
    const pthread_t b = start(workBriefly);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
  }
  pthread_join(lasting, NULL);
}

static void forks(void) {
  REPEAT {
    const pid_t child = fork();
    work(200000);
    if (child == 0)
      _exit(7);
    CHECK(statusOf(child) == 7 << 8);
  }
}

static void vforks(void) {
  REPEAT {
    const pid_t child = vfork(); // NOLINT(bugprone-unsafe-functions)
    if (child == 0) {
      work(500000);
      _exit(7);
    }
    CHECK(statusOf(child) == 7 << 8);
    work(100000);
  }
}

static void brief(void) { work(300000); }

static void spawns(void) {
  char *command[] = {arguments[0], "brief", NULL};
  posix_spawn_file_actions_t silent;
  posix_spawn_file_actions_init(&silent);
  posix_spawn_file_actions_addclose(&silent, STDOUT_FILENO);
  REPEAT {
    pid_t child = 0;
    CHECK(posix_spawn(&child, command[0], &silent, NULL, command, environ) ==
          0);
    work(100000);
    CHECK(statusOf(child) == 0);
  }
}

static void *execAgain(void *unused) {
  work(500000);
  if (keepGoing())
    CHECK(execv(arguments[0], arguments) == 0);
  return unused;
}

static void execs(void) { execAgain(NULL); }

static void execsFromThread(void) {
  start(workOn);
  const pthread_t thread = start(execAgain);
  work(600000);
  pthread_join(thread, NULL);
}

static void exitsUnderThreads(void) {
  REPEAT {
    const pid_t child = fork();
    if (child == 0) {
      start(workForever);
      work(400000);
      _exit(7);
    }
    CHECK(statusOf(child) == 7 << 8);
  }
}

static void *outliveLeader(void *unused) {
  work(600000);
  _exit(7);
  return unused;
}

static void leaderExitsFirst(void) {
  REPEAT {
    const pid_t child = fork();
    if (child == 0) {
      start(outliveLeader);
      work(300000);
      pthread_exit(NULL);
    }
    CHECK(statusOf(child) == 7 << 8);
  }
}

static void killsChildren(void) {
  REPEAT {
    const pid_t child = fork();
    if (child == 0)
      workForever(NULL);
    usleep(scaled(3000));
    kill(child, SIGKILL);
    CHECK(statusOf(child) == SIGKILL);
  }
}

// A stopped child must stay stopped, and its parent must hear of each change.
static void stopsAndContinues(void) {
  volatile long *progress = mmap(NULL, sizeof(long), PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const pid_t child = fork();
  if (child == 0)
    for (;; ++*progress)
      work(10);
  REPEAT {
    int status = 0;
    usleep(scaled(300));
    kill(child, SIGSTOP);
    CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    const long before = *progress;
    usleep(200);
    CHECK(*progress == before);
    kill(child, SIGCONT);
    CHECK(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
  }
  kill(child, SIGTERM);
  CHECK(statusOf(child) == SIGTERM);
}

static void crashes(void) {
  compute();
  raise(SIGUSR1);
}

int main(int argc, char **argv) {
  arguments = argv;
  SCENARIO(compute);
  SCENARIO(threads);
  SCENARIO(forks);
  SCENARIO(vforks);
  SCENARIO(brief);
  SCENARIO(spawns);
  SCENARIO(execs);
  SCENARIO(execsFromThread);
  SCENARIO(exitsUnderThreads);
  SCENARIO(leaderExitsFirst);
  SCENARIO(killsChildren);
  SCENARIO(stopsAndContinues);
  SCENARIO(crashes);
  return 2;
}

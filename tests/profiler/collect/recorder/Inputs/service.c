// A service that checks that nothing disturbs it. It prints "ready", works
// until the file "stop" exists, and prints "done". With the argument "naps" it
// falls asleep for good once the file "nap" exists, in the call named next.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "spin.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))

static void fail(const char *condition) {
  perror(condition);
  _exit(1);
}

static int exists(const char *file) { return access(file, F_OK) == 0; }

__attribute__((noinline)) void *old_thread(void *unused) {
  while (!exists("stop"))
    spin(1);
  return unused;
}

__attribute__((noinline)) void *new_thread(void *unused) {
  spin(30);
  return unused;
}

__attribute__((noinline)) void in_child(void) { spin(31); }

static void *listen_idly(void *unused) {
  struct epoll_event event;
  const int events = epoll_create(1);
  while (!exists("stop"))
    CHECK(epoll_wait(events, &event, 1, 5) == 0);
  return unused;
}

static void serve(void) {
  pthread_t worker, listener, visitor;
  CHECK(pthread_create(&worker, NULL, old_thread, NULL) == 0);
  CHECK(pthread_create(&listener, NULL, listen_idly, NULL) == 0);
  puts("ready");
  while (!exists("stop")) {
    CHECK(pthread_create(&visitor, NULL, new_thread, NULL) == 0);
    pthread_join(visitor, NULL);
    if (fork() == 0) {
      in_child();
      _exit(0);
    }
    int status = 1;
    CHECK(wait(&status) > 0 && status == 0);
  }
  pthread_join(worker, NULL);
  pthread_join(listener, NULL);
}

static void finish(int signal) {
  _exit(signal != SIGUSR1 || write(STDOUT_FILENO, "done\n", 5) != 5);
}

// None of the calls may return, until SIGUSR1 ends the program.
static void nap(const char *call) {
  signal(SIGUSR1, finish);
  puts("ready");
  while (!exists("nap"))
    spin(1);
  struct epoll_event event;
  int ends[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  if (strcmp(call, "sleep") == 0)
    sleep(600);
  else if (strcmp(call, "poll") == 0)
    poll(NULL, 0, 600000);
  else if (strcmp(call, "recv") == 0)
    recv(ends[0], &event, 1, 0);
  else
    epoll_wait(epoll_create(1), &event, 1, strcmp(call, "epoll") ? 600000 : -1);
  fail(call);
}

int main(int argc, char **argv) {
  alarm(120);
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (argc > 2)
    nap(argv[2]);
  serve();
  puts("done");
}

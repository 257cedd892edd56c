// What the programs in this folder share. Each scenario repeats until the test
// has had enough bursts, and checks its own results as it goes.
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#endif
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static inline void fail(const char *condition, int line) {
  fprintf(stderr, "line %d: %s failed (errno %d)\n", line, condition, errno);
  _exit(1);
}

static struct Flags {
  int finish, busy, extraWork;
} *flags;

__attribute__((constructor)) static void mapFlags(void) {
  flags = (struct Flags *)mmap(NULL, sizeof *flags, PROT_READ | PROT_WRITE,
                               MAP_SHARED, 9, 0);
  CHECK(flags != MAP_FAILED);
}

static inline int keepGoing(void) {
  __atomic_store_n(&flags->busy, 1, __ATOMIC_RELAXED);
  return !__atomic_load_n(&flags->finish, __ATOMIC_RELAXED);
}

// Runs its statement at least once.
#define REPEAT for (int again = 1; again; again = keepGoing())

// Loads, stores, branches and calls: some 10 instructions a step.
__attribute__((noinline)) static uint32_t mix(uint32_t *table, uint32_t x) {
  return table[x % 64] += x & 1 ? x * 3 + 1 : x / 2;
}

static inline uint32_t churn(int steps) {
  uint32_t table[64] = {0};
  uint32_t x = 27;
  for (int i = 0; i < steps; i++)
    x = mix(table, x + i);
  return x;
}

// On a loaded machine the test asks for more work between events, or the tracer
// would never get a turn.
static inline int scaled(int amount) {
  return amount * (1 + __atomic_load_n(&flags->extraWork, __ATOMIC_RELAXED));
}

static inline void work(int steps) {
  steps = scaled(steps);
  volatile int same = steps;
  CHECK(churn(steps) == churn(same));
}

static inline pthread_t start(void *(*body)(void *)) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, body, NULL) == 0);
  return thread;
}

static inline int statusOf(pid_t child) {
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child);
  return status;
}

// In main: runs the function that the first argument names.
#define SCENARIO(name)                                                         \
  if (argc > 1 && strcmp(argv[1], #name) == 0)                                 \
  return name(), puts("done"), 0

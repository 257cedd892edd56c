// Does what its arguments say, one after the other.
#include "spin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define NO_TAIL_CALL __asm__ volatile("" ::: "memory")

KEEP void work(void) { spin(100); }
KEEP void early(void) { spin(300); }
KEEP void late(void) { spin(600); }

// A frame of unknown size and with extra alignment takes expressions to unwind.
KEEP void realigned(int size) {
  _Alignas(64) char fixed[64];
  char varying[size];
  __asm__ volatile("" : : "r"(fixed), "r"(varying));
  work();
  NO_TAIL_CALL;
}

KEEP int compare(const void *a, const void *b) {
  realigned(1 + (a != b));
  return 0;
}

KEEP void handler(int number) {
  (void)number;
  work();
  NO_TAIL_CALL;
}

KEEP void *thread(void *result) {
  work();
  return result;
}

KEEP void forked(void) {
  work();
  _exit(0);
}

KEEP void tell_time(void) {
  struct timespec now;
  for (const long end = cpu_microseconds() + 100000; cpu_microseconds() < end;)
    for (int i = 0; i < 10000; ++i)
      clock_gettime(CLOCK_MONOTONIC, &now);
}

KEEP void run_generated_code(void) {
  // mov ecx, 1 << 20; dec ecx; jnz back; ret
  const unsigned char loop[] = {0xb9, 0,    0,    0x10, 0,
                                0xff, 0xc9, 0x75, 0xfc, 0xc3};
  unsigned char *code = mmap(0, sizeof loop, PROT_READ | PROT_WRITE | PROT_EXEC,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (size_t i = 0; i < sizeof loop; ++i)
    code[i] = loop[i];
  for (const long end = cpu_microseconds() + 100000; cpu_microseconds() < end;)
    ((void (*)(void))code)();
}

static void use_threads(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i)
    pthread_create(&threads[i], 0, thread, 0);
  for (int i = 0; i < 3; ++i)
    pthread_join(threads[i], 0);
}

static void use_plugin(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  ((void (*)(void))dlsym(library, "run"))();
  dlclose(library);
}

int main(int count, char **arguments) {
  for (int i = 1; i < count; ++i) {
    const char *word = arguments[i];
    if (strcmp(word, "work") == 0) {
      work();
    } else if (strcmp(word, "phases") == 0) {
      early();
      late();
    } else if (strcmp(word, "sort") == 0) {
      qsort((char[2]){0}, 2, 1, compare);
    } else if (strcmp(word, "handle") == 0) {
      signal(SIGUSR1, handler);
      raise(SIGUSR1);
    } else if (strcmp(word, "threads") == 0) {
      use_threads();
    } else if (strcmp(word, "fork") == 0) {
      if (fork() == 0)
        forked();
      wait(0);
    } else if (strcmp(word, "time") == 0) {
      tell_time();
    } else if (strcmp(word, "jit") == 0) {
      run_generated_code();
    } else if (strcmp(word, "load") == 0) {
      use_plugin(arguments[++i]);
    } else if (strcmp(word, "rename") == 0) {
      rename(arguments[i + 1], arguments[i + 2]);
      i += 2;
    } else if (strcmp(word, "pause") == 0) {
      fgetc(fopen(arguments[++i], "r"));
    } else if (strcmp(word, "raise") == 0) {
      raise((int)strtol(arguments[++i], 0, 10));
    } else {
      _exit(3);
    }
  }
}

// Waits, or keeps the kernel busy, in the ways that its arguments name. A test
// finds each line of interest by the comment at its end.
#include "spin.h"

#include <fcntl.h>
#include <pthread.h>
#include <pty.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : _exit(9))

enum { WAIT_MS = 300, PAGE = 4096 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t pool_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static char buffer[1 << 22];

static pthread_t start(void *(*body)(void *)) {
  pthread_t thread;
  CHECK(pthread_create(&thread, 0, body, 0) == 0);
  return thread;
}

static void run_two(void *(*first)(void *), void *(*second)(void *)) {
  const pthread_t threads[] = {start(first), start(second)};
  pthread_join(threads[0], 0);
  pthread_join(threads[1], 0);
}

static void *idle(void *result) {
  pthread_mutex_lock(&pool_mutex);
  pthread_cond_wait(&never, &pool_mutex);
  return result;
}

static void *watchdog(void *result) {
  while (usleep(50000) == 0)
    ;
  return result;
}

static void *compute(void *result) {
  spin(WAIT_MS);
  return result;
}

KEEP void *nap(void *result) {
  spin(5);
  CHECK(usleep(WAIT_MS * 1000) == 0); // nap
  return result;
}

static void just_nap(void) { nap(0); }

// Leaves old return addresses where the next function has its locals.
KEEP void litter(int depth) {
  if (depth > 0)
    litter(depth - 1);
  __asm__ volatile("");
}

KEEP void nap_over_litter(void) {
  char unused[500];
  __asm__ volatile("" : : "r"(unused));
  CHECK(usleep(WAIT_MS * 1000) == 0);
}

KEEP void littered(void) {
  litter(50);
  nap_over_litter(); // littered
  __asm__ volatile("");
}

static void pool(void *(*body)(void *)) {
  for (int i = 0; i < 4; ++i)
    start(idle);
  start(watchdog);
  pthread_join(start(body), 0);
}
static void busy_pool(void) { pool(compute); }
static void sleepy_pool(void) { pool(nap); }

static void busy_child(void) {
  if (fork() == 0)
    _exit(compute(0) != 0);
  wait(0);
}

static void tool(void) {
  const pid_t child = fork();
  if (child == 0)
    _exit(execlp("sleep", "sleep", "0.3", (char *)0));
  CHECK(waitpid(child, 0, 0) == child); // tool
}

static void await(int input, int output) {
  if (fork() == 0) {
    dup2(output, 1);
    _exit(execlp("sh", "sh", "-c", "sleep 0.3; echo", (char *)0));
  }
  CHECK(read(input, buffer, 1) == 1); // await
  wait(0);
}
static void await_pipe(void) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  await(ends[0], ends[1]);
}
static void await_socket(void) {
  int ends[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  await(ends[0], ends[1]);
}
static void await_terminal(void) {
  int keyboard, terminal;
  CHECK(openpty(&keyboard, &terminal, 0, 0, 0) == 0);
  await(terminal, keyboard);
}

// Any stop would make this call fail.
static void await_events(void) {
  struct epoll_event event;
  CHECK(epoll_wait(epoll_create(1), &event, 1, WAIT_MS) == 0); // events
}

static void *contend(void *result) {
  pthread_mutex_lock(&mutex); // contend
  spin(WAIT_MS);
  pthread_mutex_unlock(&mutex);
  return result;
}
static void contention(void) { run_two(contend, contend); }

static int there[2], back[2];
static void *serve(void *result) {
  while (read(there[0], buffer, 1) == 1)
    CHECK(write(back[1], buffer, 1) == 1);
  return result;
}
static void *ask(void *result) {
  for (const long end = cpu_microseconds() + 150000; cpu_microseconds() < end;)
    CHECK(write(there[1], buffer, 1) == 1 && read(back[0], buffer, 1) == 1);
  close(there[1]);
  return result;
}
static void ping_pong(void) {
  CHECK(pipe(there) == 0 && pipe(back) == 0);
  run_two(serve, ask);
}

static void doze(void) {
  for (const long end = cpu_microseconds() + 300000;
       cpu_microseconds() < end;) {
    spin(1);
    usleep(50);
  }
}

// A stop cuts these reads short, unless it is repaired.
static void read_zeros(void) {
  const int zeros = open("/dev/zero", O_RDONLY);
  for (const long end = cpu_microseconds() + 400000; cpu_microseconds() < end;)
    CHECK(read(zeros, buffer, sizeof buffer) == sizeof buffer); // zeros
}

static void touch_pages(void) {
  const size_t bytes = 32 << 20;
  for (const long end = cpu_microseconds() + 400000;
       cpu_microseconds() < end;) {
    volatile char *pages = mmap(0, bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, bytes, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < bytes; at += PAGE)
      pages[at] = 1; // touch
    munmap((void *)pages, bytes);
  }
}

static void page_in(void) {
  const int file = open("data", O_RDWR | O_CREAT, 0600);
  CHECK(write(file, buffer, sizeof buffer) == sizeof buffer);
  CHECK(fsync(file) == 0);
  posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
  volatile char *pages = mmap(0, sizeof buffer, PROT_READ, MAP_SHARED, file, 0);
  madvise((void *)pages, sizeof buffer, MADV_RANDOM);
  nap(0);
  for (size_t at = 0; at < sizeof buffer; at += PAGE)
    (void)pages[at]; // page in
}

int main(int count, char **arguments) {
  const struct {
    const char *name;
    void (*run)(void);
  } ways[] = {{"nap", just_nap},
              {"littered", littered},
              {"busy-pool", busy_pool},
              {"sleepy-pool", sleepy_pool},
              {"busy-child", busy_child},
              {"tool", tool},
              {"pipe", await_pipe},
              {"socket", await_socket},
              {"terminal", await_terminal},
              {"events", await_events},
              {"contention", contention},
              {"ping-pong", ping_pong},
              {"doze", doze},
              {"zeros", read_zeros},
              {"touch", touch_pages},
              {"page-in", page_in}};
  for (int i = 1; i < count; ++i)
    for (size_t way = 0; way < sizeof ways / sizeof *ways; ++way)
      if (strcmp(arguments[i], ways[way].name) == 0)
        ways[way].run();
}

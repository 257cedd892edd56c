// Signals, faults, and other ways to leave the straight path.
#include "Subject.h"

#include <asm/prctl.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

static char alternateStack[1 << 16];
static volatile long handled;

static void handle(int number, void (*handler)(int, siginfo_t *, void *)) {
  const stack_t stack = {.ss_sp = alternateStack,
                         .ss_size = sizeof alternateStack};
  struct sigaction action = {.sa_sigaction = handler,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
  CHECK(sigaltstack(&stack, NULL) == 0 &&
        sigaction(number, &action, NULL) == 0);
}

static greg_t *registersOf(void *context) {
  return ((ucontext_t *)context)->uc_mcontext.gregs;
}

static void checkContext(int number, siginfo_t *info, void *context) {
  Dl_info module;
  CHECK(number == info->si_signo);
  CHECK(dladdr((void *)registersOf(context)[REG_RIP], &module));
  handled++;
}

static void timers(void) {
  handle(SIGALRM, checkContext);
  const struct itimerval often = {{0, 1000}, {0, 1000}};
  setitimer(ITIMER_REAL, &often, NULL);
  REPEAT work(2000);
  while (!handled)
    work(2000);
}

// Real-time signals are queued, so none may be lost, doubled or reordered.
static void checkOrder(int number, siginfo_t *info, void *context) {
  CHECK(info->si_code == SI_QUEUE && info->si_value.sival_int == handled);
  checkContext(number, info, context);
}

static void queuedSignals(void) {
  handle(SIGRTMIN, checkOrder);
  int sent = 0;
  int channel[2];
  CHECK(pipe(channel) == 0);
  if (fork() == 0) {
    REPEAT {
      sent +=
          sigqueue(getppid(), SIGRTMIN, (union sigval){.sival_int = sent}) == 0;
      usleep(scaled(300));
    }
    _exit(write(channel[1], &sent, sizeof sent) < 0);
  }
  REPEAT work(2000);
  CHECK(read(channel[0], &sent, sizeof sent) > 0);
  while (handled < sent)
    work(10);
  CHECK(handled == sent);
}

// Each fault has the address to go on at in rsi, its own in rdi, and a mark in
// registers that translated code likes to borrow.
static void checkFault(int number, siginfo_t *info, void *context) {
  greg_t *r = registersOf(context);
  CHECK(r[REG_RIP] == r[REG_RDI] && r[REG_RBX] == 42 && r[REG_R15] == 43);
  CHECK(number != SIGSEGV || info->si_addr == (void *)8);
  CHECK((number != SIGFPE && number != SIGILL) ||
        info->si_addr == (void *)r[REG_RDI]);
  r[REG_RIP] = r[REG_RSI];
  handled++;
}

#define PROVOKE(before, instruction)                                           \
  work(3000);                                                                  \
  __asm__ volatile(                                                            \
      "lea 1f(%%rip), %%rdi; lea 2f(%%rip), %%rsi; mov $42, %%ebx; mov $43, "  \
      "%%r15d;"                                                                \
      "jmp 0f; 0: xor %%ecx, %%ecx;" before "; 1:" instruction "; 2:"          \
      :                                                                        \
      :                                                                        \
      : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r15", "memory")

static void faults(void) {
  handle(SIGSEGV, checkFault);
  handle(SIGFPE, checkFault);
  handle(SIGILL, checkFault);
  handle(SIGTRAP, checkFault);
  REPEAT {
    handled = 0;
    PROVOKE("", "mov 8(%%rcx), %%eax");
    PROVOKE("", "call *8(%%rcx)");
    PROVOKE("", "div %%ecx");
    PROVOKE("", "ud2");
    PROVOKE("int3", "");
    CHECK(handled == 5);
  }
}

static void countStep(int number, siginfo_t *info, void *context) {
  checkContext(number, info, context);
  work(500);
}

static void stepsItself(void) {
  handle(SIGTRAP, countStep);
  REPEAT {
    handled = 0;
    __asm__ volatile("sub $128, %%rsp; pushf; pushf; orl $256, (%%rsp); popf;"
                     "nop; jmp 1f; 1: nop; popf; add $128, %%rsp"
                     :
                     :
                     : "memory");
    CHECK(handled == 4);
  }
}

static jmp_buf target;
__attribute__((noinline)) static void descend(int depth) {
  work(5);
  if (depth == 0)
    longjmp(target, 1);
  if (depth > 0)
    descend(depth - 1);
  CHECK(0);
}

static void jumpOnce(void) {
  if (!setjmp(target))
    descend(10);
}

static void longJumps(void) { REPEAT jumpOnce(); }

static ucontext_t caller, coroutine;
static void yieldForever(void) {
  for (;;) {
    work(2000);
    handled++;
    swapcontext(&coroutine, &caller);
  }
}

static void coroutines(void) {
  getcontext(&coroutine);
  coroutine.uc_stack =
      (stack_t){.ss_sp = alternateStack, .ss_size = sizeof alternateStack};
  makecontext(&coroutine, yieldForever, 0);
  REPEAT {
    handled = 0;
    swapcontext(&caller, &coroutine);
    CHECK(handled == 1);
  }
}

static void backtraces(void) {
  void *first[16];
  const int depth = backtrace(first, 16);
  REPEAT {
    void *frames[16];
    CHECK(backtrace(frames, 16) == depth);
    for (int i = 1; i < depth; i++)
      CHECK(frames[i] == first[i]);
  }
}

static void ownsGs(void) {
  static long area[2] = {0, 99};
  CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, area) == 0);
  REPEAT {
    long value = 0;
    __asm__ volatile("mov %%gs:8, %0" : "=r"(value));
    CHECK(value == 99);
  }
}

static void readsClock(void) {
  long long last = 0;
  REPEAT {
    struct timespec now;
    CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    CHECK(now.tv_sec * 1000000000LL + now.tv_nsec >= last);
    last = now.tv_sec * 1000000000LL + now.tv_nsec;
    work(10);
  }
}

int main(int argc, char **argv) {
  SCENARIO(timers);
  SCENARIO(queuedSignals);
  SCENARIO(faults);
  SCENARIO(stepsItself);
  SCENARIO(longJumps);
  SCENARIO(coroutines);
  SCENARIO(backtraces);
  SCENARIO(ownsGs);
  SCENARIO(readsClock);
  return 2;
}

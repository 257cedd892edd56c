// Code that is not what it was when the tracer last looked.
#include "Subject.h"

#include <dlfcn.h>
#include <sched.h>

static char **plugins;
typedef int Function(void);

static void callOften(Function *function, int expected) {
  for (int i = scaled(50000); i > 0; i--)
    CHECK(function() == expected);
}

// One thread changes the code while the other, very likely in a burst, waits.
static Function *current;
static int expected, turn;

static void awaitTurn(int whose) {
  for (int spins = 1; __atomic_load_n(&turn, __ATOMIC_ACQUIRE) == !whose;
       spins++)
    if (spins % 4000 == 0)
      sched_yield();
    else
      __builtin_ia32_pause();
}

static void *callInTurns(void *unused) {
  for (awaitTurn(1); current; awaitTurn(1)) {
    unsigned leaf = 0; // Another CPU's changes to code show only after this.
    __asm__ volatile("cpuid" : "+a"(leaf) : : "rbx", "rcx", "rdx", "memory");
    callOften(current, expected);
    __atomic_store_n(&turn, 0, __ATOMIC_RELEASE);
  }
  return unused;
}

static void alone(Function *(*change)(int)) {
  REPEAT {
    expected = expected % 2 + 1;
    Function *function = change(expected);
    for (int i = 0; i < 10; i++)
      callOften(function, expected);
  }
}

static void inTurns(Function *(*change)(int)) {
  const pthread_t caller = start(callInTurns);
  REPEAT {
    expected = expected % 2 + 1;
    current = change(expected);
    __atomic_store_n(&turn, 1, __ATOMIC_RELEASE);
    awaitTurn(0);
  }
  current = NULL;
  __atomic_store_n(&turn, 1, __ATOMIC_RELEASE);
  pthread_join(caller, NULL);
}

static Function *reload(int answer) {
  static void *library;
  if (library)
    dlclose(library);
  library = dlopen(plugins[answer - 1], RTLD_NOW);
  CHECK(library);
  return (Function *)dlsym(library, "answer");
}

static Function *compile(int answer) {
  static char *code;
  if (!code)
    code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const unsigned char body[] = {0xb8, answer, 0, 0, 0, 0xc3};
  return (Function *)memcpy(code, body, sizeof body);
}

Function patched, patchesNextInstruction;
__asm__(".pushsection .text; .balign 4096;"
        "patched: mov $0, %eax; ret;"
        "patchesNextInstruction: incb 1f+1(%rip); 1: mov $0, %eax; ret;"
        ".balign 4096; .popsection");

static void protect(int extra) {
  CHECK(mprotect(patched, 4096, PROT_READ | PROT_EXEC | extra) == 0);
}

static Function *patch(int answer) {
  protect(PROT_WRITE);
  ((volatile char *)patched)[1] = (char)answer;
  protect(0);
  return patched;
}

// This leaves no mark on the mappings.
static Function *patchThroughProc(int answer) {
  FILE *memory = fopen("/proc/self/mem", "r+");
  const int written =
      pwrite(fileno(memory), &answer, 1, (off_t)patched + 1) == 1;
  fclose(memory);
  return written ? patched : patch(answer);
}

static void reloads(void) { alone(reload); }
static void reloadsFromThread(void) { inTurns(reload); }
static void compiles(void) { alone(compile); }
static void patches(void) { alone(patch); }
static void patchesFromThread(void) { inTurns(patch); }
static void patchesThroughProc(void) { inTurns(patchThroughProc); }

static void patchesOwnBlock(void) {
  unsigned char count = 0;
  REPEAT {
    callOften(patched, 0);
    protect(PROT_WRITE);
    for (int i = 0; i < 20; i++) {
      work(100);
      CHECK(patchesNextInstruction() == ++count);
    }
    protect(0);
  }
}

int main(int argc, char **argv) {
  plugins = argv + 2;
  SCENARIO(reloads);
  SCENARIO(reloadsFromThread);
  SCENARIO(compiles);
  SCENARIO(patches);
  SCENARIO(patchesFromThread);
  SCENARIO(patchesThroughProc);
  SCENARIO(patchesOwnBlock);
  return 2;
}

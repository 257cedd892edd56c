// Threads on one CPU share a counter, protected only by a restartable sequence.
#include "Subject.h"

#include <sched.h>
#include <sys/rseq.h>

static long counter, total;

static void increment(struct rseq *area) {
  __asm__ volatile(".pushsection __rseq_cs, \"aw\"; .balign 32;"
                   "3: .long 0, 0; .quad 1f, 2f - 1f, 4f; .popsection;"
                   "0: lea 3b(%%rip), %%rax; mov %%rax, 8(%1);"
                   "1: mov %0, %%rax; mov $20, %%ecx; 5: dec %%ecx; jnz 5b; "
                   "inc %%rax; mov %%rax, %0;"
                   "2: jmp 6f; .long 0x53053053; 4: jmp 0b; 6:"
                   : "+m"(counter)
                   : "r"(area)
                   : "rax", "rcx", "memory");
}

static void *count(void *unused) {
  long mine = 0;
  REPEAT {
    work(5);
    increment(
        (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset));
    mine++;
  }
  __atomic_fetch_add(&total, mine, __ATOMIC_RELAXED);
  return unused;
}

int main(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
  const pthread_t other = start(count);
  count(NULL);
  pthread_join(other, NULL);
  CHECK(__rseq_size == 0 || counter == total);
}

// The main thread has the most to do, and the other has the hottest function.
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long Sink;
static sem_t Done;

static double cpuSeconds(void) {
  struct timespec Now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Now);
  return (double)Now.tv_sec + (double)Now.tv_nsec / 1e9;
}

// Work is measured in CPU time, so that it is the same on any machine.
#define WORK(Seconds, Shift)                                                   \
  for (double End = cpuSeconds() + (Seconds); cpuSeconds() < End;)             \
    for (int I = 0; I < 20000; ++I)                                            \
  Sink += I >> (Shift)

__attribute__((noinline)) static void *aside(void *Unused) {
  WORK(0.07, 1);
  sem_post(&Done);
  return Unused;
}
__attribute__((noinline)) static void critical(void) { WORK(0.05, 2); }

static void awaitInSlices(void) {
  struct timespec Until;
  do {
    clock_gettime(CLOCK_REALTIME, &Until);
    Until.tv_nsec += 50000000;
    Until.tv_sec += Until.tv_nsec / 1000000000;
    Until.tv_nsec %= 1000000000;
  } while (sem_timedwait(&Done, &Until) != 0);
}

int main(int Count, char **Words) {
  const char *Mode = Count > 1 ? Words[1] : "";
  sigset_t All;
  sigfillset(&All);
  pthread_sigmask(SIG_BLOCK, &All, NULL);
  FILE *Log = fopen("log", "a");
  fprintf(Log, "ran with %c\n", getchar());
  const long Size = ftell(Log);
  fclose(Log);
  if (strcmp(Mode, "once") == 0 && Size > 20)
    return 3;

  pthread_t Other;
  sem_init(&Done, 0, 0);
  pthread_create(&Other, NULL, aside, NULL);
  if (strcmp(Mode, "patient") == 0) {
    awaitInSlices();
    return 0;
  }
  if (strcmp(Mode, "in-turn") == 0)
    pthread_join(Other, NULL);
  critical();
  if (strcmp(Mode, "in-turn") != 0) {
    usleep(100000);
    pthread_join(Other, NULL);
  }
  return 0;
}

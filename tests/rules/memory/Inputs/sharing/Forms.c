// FIRST is the fix that is offered first, and OTHER the one after it.
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { T = 3, N = 100, BINS = 4 };

// Runs a function in T threads, the t-th of which gets `argument`.
#define IN_THREADS(function, argument)                                         \
  do {                                                                         \
    pthread_t threads[T];                                                      \
    for (intptr_t t = 0; t < T; t++)                                           \
      pthread_create(&threads[t], NULL, function, argument);                   \
    for (int t = 0; t < T; t++)                                                \
      pthread_join(threads[t], NULL);                                          \
  } while (0)

static long input[N];

struct job {
  const long *data;
  int count;
  long sum;
  long largest;
};

static void *summarise(void *argument) {
  struct job *job = argument;
  job->largest = 0;
  // FIRST: [[@LINE+2]]: proven: keep 'job->sum' and 'job->largest' in local
  // OTHER: [[@LINE+1]]: proven: give each 'job' its own {{.*}} 'aligned_alloc'
  for (int i = 0; i < job->count; i++) {
    job->sum += job->data[i]; // apart
    if (job->data[i] > job->largest)
      job->largest = job->data[i];
  }
  return NULL;
}

static void jobs_from_malloc(void) {
  struct job *jobs = malloc(T * sizeof *jobs);
  for (int t = 0; t < T; t++)
    jobs[t] = (struct job){input + t, t * 9, -5, 0};
  IN_THREADS(summarise, &jobs[t]);
  for (int t = 0; t < T; t++)
    printf("%ld %ld\n", jobs[t].sum, jobs[t].largest);
  free(jobs);
}

typedef struct {
  volatile int ticks, tocks;
} clock_face;

static void *tick(void *argument) {
  clock_face *face = argument;
  // FIRST: [[@LINE+2]]: proven: give each 'clock_face' {{.*}} as 'calloc'
  // OTHER: [[@LINE+1]]: proven: give each element of 'faces' its own
  for (int i = 0; i < N; i++)
    face->ticks += i; // apart
  return NULL;
}

static void clocks_from_calloc(void) {
  clock_face *faces = calloc(T, sizeof(clock_face));
  faces[1] = (clock_face){1, 2};
  IN_THREADS(tick, faces + t);
  printf("%d %d\n", faces[1].ticks, faces[1].tocks);
  free(faces);
}

// Counts by thread.
static _Atomic long events[T] = {0, 0, 0};

static void *count_events(void *number) {
  const intptr_t t = (intptr_t)number;
  // FIRST: [[@LINE+2]]: proven: keep 'events[t]' in a local variable
  // OTHER: [[@LINE+1]]: proven: give each element of 'events' its own
  for (int i = 0; i < N; i++)
    atomic_fetch_add(&events[t], input[i] - 40); // apart
  return NULL;
}

static void atomics(void) {
  IN_THREADS(count_events, (void *)t);
  for (size_t t = 0; t < sizeof events / sizeof events[0]; t++)
    printf("%ld\n", events[t]);
}

static unsigned bins[T][BINS];

static void fill_bins(unsigned *row) {
  // ALL: [[@LINE+1]]: proven: give each element of 'bins' its own
  for (int i = 0; i < N; i++)
    row[input[i] % BINS]++; // apart
}

static void *histogram(void *number) {
  fill_bins(bins[(intptr_t)number]);
  return NULL;
}

static void rows(void) {
  memset(bins, 0, sizeof bins);
  IN_THREADS(histogram, (void *)t);
  printf("%u %u\n", bins[0][1], bins[T - 1][BINS - 1]);
}

struct share {
  double *results;
  int number, count;
};

static void *integrate(void *argument) {
  const struct share *share = argument;
  // FIRST: [[@LINE+2]]: proven: keep 'share->results[share->number]' in a local
  // OTHER: [[@LINE+1]]: proven: give each element of 'results' its own
  for (int i = 0; i < share->count; i++)
    share->results[share->number] += 1.0 / (i + 1); // apart
  return NULL;
}

// The last thread has no work, and no element either.
static void an_idle_thread(void) {
  double *results = (double *)calloc(T - 1, sizeof(double));
  struct share shares[T] = {{results, 0, 50}, {results, 1, 7}, {results, 2, 0}};
  if (results == NULL)
    abort();
  IN_THREADS(integrate, &shares[t]);
  printf("%a %a\n", results[0], results[1]);
  free(results);
}

static volatile int left, right;

static void *nudge(void *argument) {
  volatile int *side = argument;
  // ALL: [[@LINE+1]]: proven: start a cache line at 'left' and 'right'
  for (int i = 0; i < N; i++)
    *side += 2; // apart
  return NULL;
}

static void globals(void) {
  pthread_t one, other;
  pthread_create(&one, NULL, nudge, (void *)&left);
  pthread_create(&other, NULL, nudge, (void *)&right);
  pthread_join(one, NULL);
  pthread_join(other, NULL);
  printf("%d %d\n", left, right);
}

int main(void) {
  for (int i = 0; i < N; i++)
    input[i] = i * 37 % 101;
  jobs_from_malloc();
  clocks_from_calloc();
  atomics();
  rows();
  an_idle_thread();
  globals();
  return 0;
}

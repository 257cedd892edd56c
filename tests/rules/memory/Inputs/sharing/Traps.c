// Each case breaks one condition. Where a local variable would be wrong, the
// first fix must be a change of layout.
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { T = 2, N = 100 };
void elsewhere(void);

#define START(function, argument)                                              \
  pthread_t threads[T];                                                        \
  for (intptr_t t = 0; t < T; t++)                                             \
  pthread_create(&threads[t], NULL, function, argument)
#define JOIN                                                                   \
  for (int t = 0; t < T; t++)                                                  \
  pthread_join(threads[t], NULL)

static atomic_long total;
void truly_shared(void) {
  // CHECK: [[@LINE+1]]: advice: no layout helps with true sharing
  for (int i = 0; i < N; i++)
    total++; // same
}

static atomic_long progress[T];
static void *watched(void *t) {
  // CHECK: [[@LINE+1]]: proven: give each element of 'progress'
  for (int i = 0; i < N; i++)
    progress[(intptr_t)t]++; // apart
  return NULL;
}
void main_thread_watches(void) {
  START(watched, (void *)t);
  while (progress[0] < N / 2) {
  }
  JOIN;
}

static long done[T];
static void *monitored(void *t) {
  // CHECK: [[@LINE+1]]: proven: give each element of 'done'
  for (int i = 0; i < N; i++)
    done[(intptr_t)t] += i; // apart
  return NULL;
}
static long peek(const long *value) { return *value; }
static void *monitor(void *value) { return (void *)peek(value); }
void another_thread_watches(void) {
  pthread_t watcher;
  pthread_create(&watcher, NULL, monitor, &done[1]);
  START(monitored, (void *)t);
  JOIN;
  pthread_join(watcher, NULL);
}

static long calls[T];
void calls_out(int t) {
  // CHECK: [[@LINE+1]]: proven: give each element of 'calls'
  for (int i = 0; i < N; i++) {
    calls[t]++; // apart
    elsewhere();
  }
}

static long early[T];
int returns_early(int t, const int *data) {
  // CHECK: [[@LINE+1]]: proven: give each element of 'early'
  for (int i = 0; i < N; i++) {
    early[t]++; // apart
    if (data[i])
      return i;
  }
  return 0;
}

static long twice[T];
void reads_another_element(int t, int other) {
  // CHECK: [[@LINE+1]]: proven: give each element of 'twice'
  for (int i = 0; i < N; i++)
    twice[t] += twice[other]; // apart
}

static long inputs[T];
static void add_up(long *sum, const long *term) {
  // CHECK: [[@LINE+1]]: proven: give each element of 'inputs'
  for (int i = 0; i < N; i++)
    *sum += *term; // apart
}
void aliased(int t, int other) { add_up(&inputs[t], &inputs[other]); }

static long moving[T];
void index_changes(int t) {
  // CHECK: [[@LINE+1]]: advice: the threads' elements lie among each other
  for (int i = 0; i < N; i++) {
    moving[t]++; // apart
    t = i % T;
  }
}

// A store after the loop could undo that of another thread.
static double found[T];
void may_not_write(int t, const float *data) {
  // CHECK: [[@LINE+1]]: proven: give each element of 'found'
  for (int i = 0; i < N; i++)
    if (data[i] > 9)
      found[t] = data[i]; // apart
}

static atomic_int tickets[T];
int uses_the_result(int t) {
  int last = 0;
  // CHECK: [[@LINE+1]]: proven: give each element of 'tickets'
  for (int i = 0; i < N; i++)
    last = tickets[t]++; // apart
  return last;
}

static atomic_int rounded[T];
void adds_a_fraction(int t) {
  // CHECK: [[@LINE+1]]: proven: give each element of 'rounded'
  for (int i = 0; i < N; i++)
    rounded[t] += -0.5; // apart
}

static volatile long stepped[T];
long steps_to_the_next(int t) {
  // CHECK: [[@LINE+1]]: advice: a pointer to one element may be used to reach
  for (int i = 0; i < N; i++)
    stepped[t]++; // apart
  volatile long *first = &stepped[t];
  return first[1];
}

static volatile long saved[T];
void writes_the_array(int t, FILE *file) {
  // CHECK: [[@LINE+1]]: advice:
  for (int i = 0; i < N; i++)
    saved[t]++; // apart
  fwrite((void *)saved, sizeof(long), T, file);
}

#define SHOW(value) printf(#value " = %ld\n", value)
static volatile long shown[T];
void quotes_an_element(int t) {
  // CHECK: [[@LINE+1]]: advice: this macro quotes a use of the array
  for (int i = 0; i < N; i++)
    shown[t]++; // apart
  SHOW(shown[0]);
}

static volatile long cleared[T];
void counts_its_bytes(int t) {
  memset((void *)cleared, 0, 16);
  // CHECK: [[@LINE+1]]: advice:
  for (int i = 0; i < N; i++)
    cleared[t]++; // apart
}

static volatile long listed[T] = {1, 2};
void has_values(int t) {
  // CHECK: [[@LINE+1]]: advice: this initialiser lists the elements
  for (int i = 0; i < N; i++)
    listed[t]++; // apart
}

long unknown_function(volatile long *);
static volatile long lent[T];
long lends_an_element(int t) {
  // CHECK: [[@LINE+1]]: advice: the source of this function was not found
  for (int i = 0; i < N; i++)
    lent[t]++; // apart
  return unknown_function(&lent[t]);
}

static volatile long columns[N][T];
void by_columns(int t) {
  // CHECK: [[@LINE+1]]: advice: each thread has a column
  for (int i = 0; i < N; i++)
    columns[i][t]++; // apart
}

struct on_disk {
  volatile long count;
};
void writes_the_record(struct on_disk *mine, FILE *file) {
  // CHECK: [[@LINE+1]]: advice:
  for (int i = 0; i < N; i++)
    mine->count++; // apart
  fwrite(mine, sizeof *mine, 1, file);
}

struct sized {
  volatile long count;
};
struct sized *counts_the_record(int t) {
  struct sized *all = malloc(T * 8);
  struct sized *mine = &all[t];
  // CHECK: [[@LINE+1]]: advice:
  for (int i = 0; i < N; i++)
    mine->count++; // apart
  return all;
}

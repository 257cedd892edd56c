// FIRST is the fix that is offered first, and OTHER the one after it.
#include <omp.h>
#include <stdio.h>

enum { T = 3, N = 100 };

static void parallel_for(const int *data) {
  int odd[T] = {0};
  // FIRST: [[@LINE+3]]: proven: keep 'odd[omp_get_thread_num()]' in a local
  // OTHER: [[@LINE+2]]: proven: give each element of 'odd' its own
#pragma omp parallel for num_threads(T) schedule(static, 8) shared(odd)
  for (int i = 0; i < N; i++)
    if (data[i] % 2)
      odd[omp_get_thread_num()]++; // apart
  printf("%d %d %d\n", odd[0], odd[1], odd[2]);
}

static void set_in_the_header(void) {
  double sum[T];
#pragma omp parallel num_threads(T)
  {
    int i, id = omp_get_thread_num();
    // FIRST: [[@LINE+2]]: proven: keep 'sum[id]' in a local
    // OTHER: [[@LINE+1]]: proven: give each element of 'sum' its own
    for (i = id, sum[id] = 0.0; i < N; i += T)
      sum[id] += 4.0 / (1.0 + i); // apart
  }
  printf("%a %a\n", sum[0], sum[2]);
}

static void work_sharing(const int *data) {
  float most[T];
#pragma omp parallel num_threads(T)
  {
    const int me = omp_get_thread_num();
    most[me] = -1;
    // FIRST: [[@LINE+3]]: proven: keep 'most[me]' in a local
    // OTHER: [[@LINE+2]]: proven: give each element of 'most' its own
#pragma omp for schedule(static)
    for (int i = 0; i < N; i++)
      if (data[i] > most[me])
        most[me] = data[i]; // apart
  }
  printf("%g %g\n", most[0], most[2]);
}

// The results are read as soon as the loop's barrier falls.
static void read_in_the_region(const int *data) {
  long part[T] = {0};
#pragma omp parallel num_threads(T)
  {
    const int me = omp_get_thread_num();
    // ALL: [[@LINE+2]]: proven: give each element of 'part' its own
#pragma omp for schedule(static)
    for (int i = 0; i < N; i++)
      part[me] += data[i]; // apart
#pragma omp single
    printf("%ld\n", part[0] + part[1] + part[2]);
  }
}

int main(void) {
  int data[N];
  for (int i = 0; i < N; i++)
    data[i] = i * 37 % 101;
  parallel_for(data);
  set_in_the_header();
  work_sharing(data);
  read_in_the_region(data);
  return 0;
}

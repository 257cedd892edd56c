// Two services bump globals that the linker puts next to each other.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { BEATS = 30000000 };

static atomic_int disk_beats;
static atomic_int net_beats;

static void *serve(void *beats) {
  // Hot loop
  for (int i = 0; i < BEATS; i++)
    if (atomic_fetch_add((atomic_int *)beats, 1) < 0)
      break;
  return NULL;
}

int main(void) {
  pthread_t disk, net;
  pthread_create(&disk, NULL, serve, &disk_beats);
  pthread_create(&net, NULL, serve, &net_beats);
  pthread_join(disk, NULL);
  pthread_join(net, NULL);
  printf("%d %d\n", disk_beats, net_beats);
  return 0;
}

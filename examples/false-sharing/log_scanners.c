// Scanners keep statistics in their own structs, which come from one malloc()
// and which a supervisor may look at while they work.
#include "../support.h"

#include <pthread.h>

enum { SCANNERS = 2, MOST_SCANNERS = 8192, LOG_BYTES = 1 << 16, PASSES = 400 };

struct scanner {
  const unsigned char *log;
  pthread_spinlock_t lock;
  unsigned lines;
  unsigned long bytes;
};

static void *scan(void *argument) {
  struct scanner *self = argument;
  for (int pass = 0; pass < PASSES; pass++) {
    // Hot loop
    for (int i = 0; i < LOG_BYTES; i += 2) {
      pthread_spin_lock(&self->lock);
      self->bytes += self->log[i];
      self->lines += self->log[i] == '\n';
      pthread_spin_unlock(&self->lock);
    }
  }
  return NULL;
}

int main(void) {
  static unsigned char text[SCANNERS][LOG_BYTES];
  pthread_t threads[SCANNERS];
  struct scanner *scanners = malloc(MOST_SCANNERS * sizeof(struct scanner));
  if (!scanners)
    return 1;
  for (int s = 0; s < SCANNERS; s++) {
    for (int i = 0; i < LOG_BYTES; i++)
      text[s][i] = (unsigned char)noise(s, i);
    scanners[s] = (struct scanner){.log = text[s]};
    pthread_spin_init(&scanners[s].lock, PTHREAD_PROCESS_PRIVATE);
  }

  for (int s = 0; s < SCANNERS; s++)
    pthread_create(&threads[s], NULL, scan, &scanners[s]);
  for (int s = 0; s < SCANNERS; s++) {
    pthread_join(threads[s], NULL);
    printf("%u lines, %lu bytes\n", scanners[s].lines, scanners[s].bytes);
  }
  free(scanners);
  return 0;
}

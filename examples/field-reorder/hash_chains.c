// Looks up customers in a hash table whose chains run through large entries.
#include "../support.h"

#ifdef SMALL
enum { CUSTOMERS = 1 << 9 };
#else
enum { CUSTOMERS = 1 << 18 };
#endif
enum { BUCKETS = CUSTOMERS / 8, LOOKUPS = 1 << 18 };

typedef struct customer {
  uint32_t id;
  char name[60];
  char street[64];
  uint32_t region; // With the id, the key.
  char notes[120];
  int32_t balance;
  struct customer *next; // In the same bucket.
  char phone[56];
} customer;

static customer *buckets[BUCKETS];

static size_t bucket_of(uint32_t id) {
  return (id * 2654435761U >> 8) % BUCKETS;
}

static void add(uint32_t id) {
  customer *added = calloc(1, sizeof *added);
  added->id = id;
  added->region = id % 7;
  added->balance = noise(id, 0);
  snprintf(added->name, sizeof added->name, "customer %u", id);
  added->next = buckets[bucket_of(id)];
  buckets[bucket_of(id)] = added;
}

static const customer *find(uint32_t id, uint32_t region) {
  const customer *at = buckets[bucket_of(id)];
  // Hot loop
  while (at && (at->region != region || at->id != id))
    at = at->next;
  return at;
}

int main(int argc, char **argv) {
  for (uint32_t id = 0; id < CUSTOMERS; id++)
    add(id);
  uint64_t sum = 0;
  uint32_t random = 1;
  for (long left = rounds_to_run(argc, argv, 3) * LOOKUPS; left > 0; left--) {
    random = random * 1664525 + 1013904223;
    const uint32_t id = (random >> 8) % CUSTOMERS;
    sum += find(id, id % 7)->balance;
  }
  print_checksum(checksum(sum, find(5, 5)->name, 16));
}

// Counts visits by user in a hash table whose buckets are linked lists.
#include "../support.h"

typedef struct Entry {
  struct Entry *next;
  uint32_t user, visits;
} Entry;

typedef struct {
  Entry **buckets;
  uint32_t count;
} Table;

static uint32_t bucket_of(const Table *table, uint32_t user) {
  return user * 2654435761U % table->count;
}

static Entry *lookup(const Table *table, uint32_t user) {
  Entry *entry = table->buckets[bucket_of(table, user)];
  while (entry && entry->user != user)
    entry = entry->next;
  return entry;
}

int main(int argc, char **argv) {
  enum { USERS = 1 << 22, VISITS = 1 << 20 };
  Table table = {(Entry **)calloc(USERS + 15, sizeof(Entry *)), USERS + 15};
  Entry *pool = calloc(USERS, sizeof *pool);
  for (uint32_t user = 0; user < USERS; ++user) {
    Entry **head = &table.buckets[bucket_of(&table, user)];
    pool[user] = (Entry){*head, user, 0};
    *head = &pool[user];
  }
  uint32_t *log = malloc(VISITS * sizeof *log);
  for (size_t i = 0; i < VISITS; ++i)
    log[i] = scatter(i) % (USERS + USERS / 2);

  uint64_t sum = 0;
  for (long round = rounds_to_run(argc, argv, 4); round > 0; --round)
    // Hot loop
    for (const uint32_t *user = log; user != log + VISITS; ++user) {
      Entry *entry = lookup(&table, *user);
      if (!entry)
        continue;
      sum += ++entry->visits;
    }
  print_checksum(sum);
}

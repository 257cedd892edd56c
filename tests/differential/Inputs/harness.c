// Runs both sides of each pair on the same inputs, and compares their hashes.
//
// Kernels stay within their arrays by construction, but their arithmetic may
// overflow. UBSan then traps, and an input on which the original traps is left
// out. After any other crash, the caller resumes at the next pair.
#include "harness.h"

#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum Layout { APART, PADDED, CONTIGUOUS, DESCENDING, SAME, SHIFTED, CRAMPED };
// With SEESAW, signed sums stay small down a column and overflow along a row.
enum Values { SMALL, SEESAW };
enum { LONG = 1031, LONGER = 2050, SMALL_SIZE = 9, SECONDS_FOR_A_PAIR = 5 };

static const struct Trial {
  long sizes[AXES];
  enum Layout layout;
  enum Values values;
} trials[] = {
    {{5, 7, 3, 4}, APART, SMALL},         {{7, 4, 6, 3}, PADDED, SMALL},
    {{6, 6, 6, 2}, CONTIGUOUS, SMALL},    {{4, 5, 7, 3}, DESCENDING, SMALL},
    {{5, 5, 5, 3}, SAME, SMALL},          {{7, 4, 3, 2}, SAME, SMALL},
    {{4, 6, 5, 3}, SHIFTED, SMALL},       {{6, 3, 4, 2}, SHIFTED, SMALL},
    {{3, 3, 3, 3}, SHIFTED, SMALL},       {{6, 5, 4, 3}, CRAMPED, SMALL},
    {{8, 6, 4, 2}, APART, SEESAW},        {{0, 3, 2, 2}, APART, SMALL},
    {{3, 0, 2, 2}, APART, SMALL},         {{3, 2, 0, 2}, PADDED, SMALL},
    {{2, 3, 2, 0}, APART, SMALL},         {{0, 0, 0, 0}, APART, SMALL},
    {{1, 1, 1, 1}, APART, SMALL},         {{1, 4, 2, 2}, SAME, SMALL},
    {{4, 1, 3, 1}, CONTIGUOUS, SMALL},    {{2, 2, 2, 2}, SHIFTED, SMALL},
    {{LONGER, 3, 2, 1}, APART, SMALL},    {{2, LONG, 3, 1}, APART, SMALL},
    {{2, 2, LONG, 2}, CONTIGUOUS, SMALL}, {{9, 9, 9, 2}, CONTIGUOUS, SMALL},
    {{8, 9, 8, 5}, PADDED, SMALL},        {{9, 8, 9, 1}, SHIFTED, SMALL},
    {{37, 35, 9, 1}, CONTIGUOUS, SMALL},  {{9, 21, 18, 1}, PADDED, SMALL}};

struct Held {
  void *start;
  void (*destroy)(void *);
  // Of elements that are a result; the kind is zero for anything else.
  int kind;
  long count;
  bool is_shared;
};

static struct Trial now;
static uint64_t random_state, hash;
static struct Held held[1 << 16];
static int held_count;
static sigjmp_buf on_trap;

static long below(long limit) {
  random_state = random_state * 6364136223846793005U + 1442695040888963407U;
  return (long)(random_state >> 33) % limit;
}

static void hold(struct Held what) { held[held_count++] = what; }

static void *allocate(long bytes) {
  hold((struct Held){.start = malloc(bytes), .destroy = free});
  return held[held_count - 1].start;
}

static long width_of(int kind) { return kind / KIND_BYTE; }

static bool shares(void) { return now.layout == SAME || now.layout == SHIFTED; }

static void fill(char *element, int kind, long row) {
  const long width = width_of(kind);
  long whole = kind & KIND_SIGNED ? below(19) - 9 : below(200);
  if (kind & KIND_FLOATING) {
    const double real = (double)(below(2000001) - 1000000) / 999983;
    const float narrow = (float)real;
    memcpy(element, width == sizeof real ? (const void *)&real : &narrow,
           width);
    return;
  }
  if (now.values == SEESAW && (kind & KIND_SIGNED))
    whole += (row % 2 ? -1 : 1) * (1L << (8 * width - 2));
  memcpy(element, &whole, width);
}

void *watch(void *start, int kind, long count, long columns) {
  for (long i = 0; i < count; ++i)
    fill((char *)start + i * width_of(kind), kind, columns ? i / columns : 0);
  hold((struct Held){.start = start, .kind = kind, .count = count});
  return start;
}

void *own_block(int kind, long count, long columns) {
  return watch(allocate(count * width_of(kind)), kind, count, columns);
}

static bool may_alias(int kind, int stored) {
  if ((kind | stored) & KIND_FLOATING)
    return kind == stored;
  return width_of(kind) == 1 || width_of(kind) == width_of(stored);
}

void *block(int kind, long count, long columns) {
  if (!shares())
    return own_block(kind, count, columns);
  const long shifts[] = {0, 1, 2, columns, count / 2, count ? count - 1 : 0};
  const long shift = now.layout == SAME ? 0 : shifts[below(6)];
  for (const struct Held *old = held; old < held + held_count; ++old)
    if (old->is_shared && may_alias(kind, old->kind) &&
        shift + count <= old->count && below(4) != 0)
      return (char *)old->start + shift * width_of(kind);
  const long room_for_others = 2L * SMALL_SIZE * SMALL_SIZE;
  char *start = own_block(kind, shift + count + room_for_others, columns);
  held[held_count - 1].is_shared = true;
  return start + shift * width_of(kind);
}

void *row_table(int kind, long rows, long columns) {
  char **table = (char **)allocate(rows * (long)sizeof *table);
  const bool is_one_piece = now.layout != APART && now.layout != PADDED;
  const long step = now.layout == CRAMPED ? stride_for(columns) : columns;
  char *piece = is_one_piece ? block(kind, rows * columns, columns) : NULL;
  for (long row = 0; row < rows; ++row) {
    const long place = now.layout == DESCENDING ? rows - 1 - row : row;
    table[row] = is_one_piece ? piece + place * step * width_of(kind)
                              : own_block(kind, columns, columns);
  }
  if (now.layout == SAME && rows > 1 && below(2))
    table[below(rows)] = table[below(rows)];
  return (void *)table;
}

const int *indices(long count, long limit) {
  int *numbers = allocate(count * (long)sizeof *numbers);
  for (long i = 0; i < count; ++i)
    numbers[i] = (int)below(limit);
  return numbers;
}

long size_of(int axis) { return now.sizes[axis]; }

long stride_for(long columns) {
  if (now.layout == CRAMPED)
    return columns > 0 ? columns - 1 : 0;
  return now.layout == PADDED ? columns + 3 : columns;
}

long strided_count(long rows, long columns) {
  return rows > 0 ? (rows - 1) * stride_for(columns) + columns : 0;
}

void keep(void *object, void (*destroy)(void *), long shape) {
  hold((struct Held){.start = object, .destroy = destroy, .count = shape});
}

void *kept(void (*destroy)(void *), long shape) {
  for (const struct Held *old = held; old < held + held_count; ++old)
    if (shares() && old->destroy == destroy && old->count == shape && below(4))
      return old->start;
  return NULL;
}

static void mix(uint64_t bits) {
  hash = (hash ^ bits) * 0x9E3779B97F4A7C15U;
  hash ^= hash >> 29;
}

// Which NaN an operation gives is up to the compiler, so all count as one.
void see(double value) {
  uint64_t bits = 1;
  if (!isnan(value))
    memcpy(&bits, &value, sizeof bits);
  mix(bits);
}

static void see_elements(const struct Held *result) {
  const long width = width_of(result->kind);
  for (long i = 0; i < result->count; ++i) {
    union {
      uint64_t whole;
      float narrow;
      double real;
    } element = {0};
    memcpy(&element, (const char *)result->start + i * width, width);
    if (result->kind & KIND_FLOATING)
      see(width == sizeof(float) ? element.narrow : element.real);
    else
      mix(element.whole);
  }
}

static void trapped(int signal) { siglongjmp(on_trap, signal); }

// Zero if the kernel traps.
static uint64_t hash_of(void (*kernel)(void), uint64_t seed) {
  while (held_count > 0)
    if (held[--held_count].destroy)
      held[held_count].destroy(held[held_count].start);
  random_state = seed;
  hash = 1;
  if (sigsetjmp(on_trap, 1))
    return 0;
  kernel();
  for (const struct Held *each = held; each < held + held_count; ++each)
    if (each->kind)
      see_elements(each);
  return hash | 1;
}

// False if the trial is too long for the kernel, or would tell nothing new.
static bool fit_trial(const struct Pair *pair) {
  for (int axis = 0; axis < AXES; ++axis) {
    long *size = &now.sizes[axis];
    const bool is_fixed = pair->least[axis] == pair->most[axis];
    if (is_fixed ? *size < 2 || *size > SMALL_SIZE : *size > pair->most[axis])
      return false;
    if (is_fixed || *size < pair->least[axis])
      *size = pair->least[axis];
  }
  return true;
}

static void compare(const struct Pair *pair) {
  int compared = 0;
  for (size_t number = 0; number < sizeof trials / sizeof *trials; ++number) {
    now = trials[number];
    if (!fit_trial(pair))
      continue;
    const uint64_t expected = hash_of(pair->original, number);
    if (!expected)
      continue;
    const uint64_t actual = hash_of(pair->edited, number);
    if (actual != expected) {
      printf("%s %s in trial %zu, with sizes %ld %ld %ld %ld\n", pair->name,
             actual ? "differs" : "is undefined", number, now.sizes[0],
             now.sizes[1], now.sizes[2], now.sizes[3]);
      return;
    }
    ++compared;
  }
  printf("%s agrees %d\n", pair->name, compared);
}

int main(int argc, char **argv) {
  setlinebuf(stdout);
  signal(SIGILL, trapped);
  signal(SIGTRAP, trapped);
  const long first = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
  for (const struct Pair *pair = pairs + first; pair->name; ++pair) {
    const struct itimerval limit = {.it_value = {SECONDS_FOR_A_PAIR, 0}};
    setitimer(ITIMER_VIRTUAL, &limit, NULL);
    compare(pair);
  }
}

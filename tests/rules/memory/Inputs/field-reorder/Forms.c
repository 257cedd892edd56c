// clang-format off
// Each record gets an edit, and the program then prints the same.
// NOLINTBEGIN(bugprone-*,clang-diagnostic-*): the dubious forms are the point.
#include "Walk.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHOW(p) printf("%d: %d %g %d\n", __COUNTER__, (p)->a, (p)->b, (p)->c)

struct Listed { char a; double b; char c; };
WALK(Listed) // CHECK: {{^}}[[@LINE]]: proven: reorder the fields of 'Listed', from 24 bytes to 16
struct Outer { int id; struct Listed in; int last; };
static void listed(void) {
  static struct Listed all[] = {{1, 2.5, 3}, {4, 5.5}, {6}, {0}, {.c = 7, .a = 8}, {.b = 9, 10}};
  struct Listed flat[2] = {1, 2, 3, 4, 5, 6};
  struct Outer whole = {1, {2, 3, 4}, 5}, named = {.in.a = 6, .in.c = 7, .last = 8}, none = {0};
  for (size_t i = 0; i < sizeof all / sizeof all[0]; i++)
    SHOW(&all[i]);
  struct Listed *literal = &(struct Listed){11, 12, 13};
  SHOW(literal), SHOW(&flat[1]), SHOW(&whole.in), SHOW(&named.in), SHOW(&none.in);
}

static void *must(void *p, size_t bytes) {
  if (!p && bytes != 0) {
    fprintf(stderr, "no room for %zu bytes\n", bytes);
    exit(1);
  }
  return p;
}
static void *xrealloc(void *old, size_t bytes) { return must(realloc(old, bytes), bytes); }
static void *zeroed(size_t bytes) { void *p = xrealloc(NULL, bytes); memset(p, 0, bytes); return p; }
static void release(void *p) { free(p); }

struct Managed { char a; double b; char c; };
WALK(Managed) // CHECK: {{^}}[[@LINE]]: proven
static int byB(const void *x, const void *y) {
  const struct Managed *p = x, *q = y;
  return (p->b > q->b) - (p->b < q->b);
}
static int byPointer(const void *x, const void *y) { return byB(*(struct Managed *const *)x, *(struct Managed *const *)y); }
static void *worker(void *argument) { ((struct Managed *)argument)->c = 9; return NULL; }
static void twice(double *value) { *value *= 2; }
static void managed(void) {
  const size_t bytes = 4 * sizeof(struct Managed);
  struct Managed *all = zeroed(bytes), *more, *order[2];
  char *text = zeroed(8);
  all = xrealloc(all, 2 * bytes);
  if (posix_memalign((void **)&more, 64, bytes))
    return;
  strcpy(text, "-3");
  sscanf(text, "%lf", &all[2].b);
  twice(&all[2].b);
  memcpy(more, all, bytes);
  memmove(all, all + 1, 3 * sizeof *all);
  qsort(more, 4, sizeof *more, byB);
  order[0] = all, order[1] = more;
  qsort(order, 2, sizeof order[0], byPointer);
  pthread_t thread;
  pthread_create(&thread, NULL, worker, more);
  pthread_join(thread, NULL);
  SHOW(&all[1]), SHOW(order[0]);
  release(all), release(more), release(text);
}

typedef struct {
  int key;
  char name[100];
  unsigned seen : 1, kind : 3;
  float x, *weights, y;
  double score;
  char note[80];
  char rest[];
} Entry;
double best(Entry **all, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) // CHECK: {{^}}[[@LINE]]: proven: reorder the fields of 'Entry'
    sum += all[i]->key * all[i]->score * all[i]->y;
  return sum;
}
static void entry(void) {
  Entry *e = calloc(1, sizeof *e + 8);
  e->key = 1, e->kind = 5, e->x = 2, e->y = 3, e->score = 4;
  strcpy(e->name, "name"), strcpy(e->rest, "rest");
  printf("%g %s %s %d\n", best(&e, 1), e->name, e->rest, e->kind);
  free(e);
}

// Its first field has to stay first, and its size is printed.
struct Link { struct Link *next; };
struct Item { struct Link link; char text[128]; long weight; char more[64]; };
long total(struct Link *at) {
  long sum = 0;
  for (struct Item *item = (struct Item *)at; item; item = (struct Item *)item->link.next) // CHECK: {{^}}[[@LINE]]: proven
    sum += item->weight;
  return sum;
}
static void item(void) {
  struct Item last = {{NULL}, "last", 2}, first = {{&last.link}, "first", 1};
  printf("%ld %s %zu\n", total((struct Link *)&first), first.text, sizeof first);
}

struct Tree { int key; char value[120]; struct Tree *left, *right; };
int depth(const struct Tree *t, int key) { // CHECK: {{^}}[[@LINE]]: proven: reorder the fields of 'Tree'
  return t ? 1 + depth(key < t->key ? t->left : t->right, key) : 0;
}
static void tree(void) {
  struct Tree leaf = {1, "leaf"}, root = {2, "root", &leaf, NULL};
#ifdef VERBOSE
  puts(root.value);
#endif
  printf("%d %s\n", depth(&root, 0), root.left->value);
}

int main(void) { listed(), managed(), entry(), item(), tree(); }
// NOLINTEND(bugprone-*,clang-diagnostic-*)

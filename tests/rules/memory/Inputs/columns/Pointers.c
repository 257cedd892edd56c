/* What C does with arrays of structs. Each type is converted on its own. */
// NOLINTBEGIN
#include <assert.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIM 3
#define REAL double
#define COUNT(Array) (sizeof(Array) / sizeof((Array)[0]))
#define NEW(Type, N) ((Type *)malloc((N) * sizeof(Type)))

/* On the heap, behind a member, with helpers and pointer walks. */
typedef struct {
  REAL Pos[DIM], Mass;
  int Id;
  bool Alive;
  char Name[12];
  const char *Kind;
} Body;

typedef Body *BodyList;

struct System {
  Body *Bodies, *Heaviest;
  size_t Count, Room;
};

static Body makeBody(int Id) {
  Body New;
  New.Id = Id;
  New.Mass = (Id * 37) % 11;
  New.Alive = Id % 3 != 0;
  New.Kind = Id % 2 ? "odd" : "even";
  snprintf(New.Name, sizeof New.Name, "b%d", Id % 1000);
  return New;
}

static void add(struct System *S, Body New) {
  if (S->Count == S->Room) {
    Body *Larger = realloc(S->Bodies, (S->Room * 2 + 1) * sizeof *Larger);
    if (Larger == NULL)
      exit(1);
    S->Bodies = Larger;
    S->Room = S->Room * 2 + 1;
  }
  S->Bodies[S->Count++] = New;
}

static void show(const Body *B) {
  printf("%d %s %s %g %d\n", B->Id, B->Name, (*B).Kind, B->Mass, B->Alive);
}

static BodyList find(BodyList First, size_t Count, int Id) {
  Body *At, *End = First + Count, Unused;
  (void)Unused;
  for (At = First; At < End; At++)
    if (At->Id == Id)
      return At;
  return NULL;
}

static int byMass(const void *A, const void *B) {
  const Body *Left = A, *Right = B;
  return Left->Mass != Right->Mass ? (Left->Mass < Right->Mass ? -1 : 1)
                                   : Left->Id - Right->Id;
}

static void twice(REAL *Value) { *Value *= 2; }

static void bodies(void) {
  struct System S = {NULL, NULL, 0, 0};
  for (int I = 0; I < 200; I++)
    add(&S, makeBody(I));
  REAL Sum = 0;
  // CHECK: [[#@LINE+2]]: proven
  // hot
  for (size_t I = 0; I < S.Count; I++)
    Sum += S.Bodies[I].Alive ? S.Bodies[I].Mass : 0;
  for (size_t I = 0; I < S.Count; I++) {
    Body *B = &S.Bodies[I];
    B->Pos[0] = B->Pos[1] = B->Pos[2] = B->Id;
    twice(&B->Mass);
    assert(B->Mass >= 0);
  }
  qsort(S.Bodies, S.Count, sizeof(Body), byMass);
  memmove(S.Bodies + 1, &S.Bodies[2], (S.Count - 2) * sizeof(Body));
  S.Count--;
  Body Spare = S.Bodies[0];
  S.Bodies[0] = S.Bodies[S.Count - 1];
  *(S.Bodies + S.Count - 1) = Spare;
  S.Heaviest = find(S.Bodies, S.Count, 7);
  if (S.Heaviest && !find(S.Bodies, S.Count, -1))
    printf("%td\n", S.Heaviest - S.Bodies);
  Body *Copy = NEW(Body, S.Count), *Next = Copy;
  memcpy(Copy, S.Bodies, sizeof(Body) * S.Count);
  memset(S.Bodies, 0, S.Count * sizeof S.Bodies[0]);
  show(Next++);
  Next += 4;
  show(--Next);
  show(S.Count > 3 ? Copy : Next);
  printf("%g %g %zu %d\n", Sum, Copy[5].Pos[2], sizeof *Copy, S.Bodies->Id);
  free(Copy);
  free(S.Bodies);
}

/* A global of a fixed size, behind macros, declared with its type. */
static struct cell {
  int Heat, Age, Owner, Flags;
  short Depth;
} Cells[40];

#define HEAT(I) (Cells[I].Heat)

static int total(struct cell Some[], int Count) {
  int Sum = 0;
  while (Count-- > 0)
    Sum += Some++->Age;
  return Sum;
}

static void cells(void) {
  int Sum = 0, Next = 0;
  for (size_t I = 0; I < COUNT(Cells); I++)
    Cells[I] = (struct cell){(int)I, 2 * (int)I, 3, 4, 5};
  // CHECK: [[#@LINE+2]]: proven
  // hot
  for (int I = 0; I < 40; I++)
    Sum += HEAT(I) * Cells[I].Depth;
  Cells[Next++].Age += 5;
  printf("%d %d %d %zu\n", Sum, Next, total(Cells + 3, 9), sizeof Cells);
  memset(Cells, 0, sizeof Cells);
  printf("%d\n", total(Cells, 40));
}

/* A matrix, rows of pointers, and a result that goes through a parameter. */
typedef struct site_s {
  float U, V, Noise, Cost;
} site_t;

static void allocate(site_t **Out, int Count) {
  *Out = (site_t *)calloc(Count, sizeof(site_t));
}

static void sites(void) {
  static site_t Grid[4][8];
  site_t **Rows = malloc(4 * sizeof *Rows);
  float Sum = 0;
  for (int Y = 0; Y < 4; Y++) {
    allocate(&Rows[Y], 8);
    for (int X = 0; X < 8; X++) {
      Rows[Y][X].U = (float)(X + Y);
      Grid[Y][X] = Rows[Y][X];
    }
  }
  for (int Y = 0; Y < 4; Y++)
    // CHECK: [[#@LINE+2]]: proven
    // hot
    for (int X = 0; X < 8; X++)
      Sum += Grid[Y][X].U * Rows[Y][X].U + Grid[Y][X].V;
  for (int Y = 0; Y < 4; Y++)
    free(Rows[Y]);
  free(Rows);
  printf("%g\n", Sum);
}

/* One helper serves a lone record and the elements of an array. */
struct Probe {
  long Hits, Misses, Last;
};

static void reset(struct Probe *P, long Value) {
  P->Hits = P->Misses = P->Last = Value;
}

static void probes(void) {
  struct Probe Lone, All[16] = {{0}};
  long Sum = 0;
  reset(&Lone, 3);
  reset(&All[2], 4);
  All[5] = Lone;
  // CHECK: [[#@LINE+2]]: proven
  // hot
  for (const struct Probe *P = All; P != All + 16; ++P)
    Sum += P->Hits;
  printf("%ld\n", Sum);
}

/* An allocator of the program's own, bit-fields, and kernels in a table. */
typedef struct packet {
  unsigned Length, Sent;
  unsigned IsUrgent : 1, Class : 3;
  enum { Idle, Queued } State;
} Packet;

static void *xmalloc(size_t Size) {
  void *Memory = malloc(Size);
  if (!Memory) {
    fprintf(stderr, "cannot allocate %zu bytes\n", Size);
    exit(1);
  }
  return Memory;
}

static void send(Packet *restrict Queue, int Count) {
  // CHECK: [[#@LINE+2]]: proven
  // hot
  for (int I = 0; I < Count; I++)
    Queue[I].Sent += Queue[I].Length;
}

static void packets(void) {
  void (*Kernels[])(Packet *Queue, int Count) = {send, send};
  Packet *Queue = xmalloc(8 * sizeof(Packet)), *Aligned;
  if (posix_memalign((void **)&Aligned, 64, 8 * sizeof *Aligned) != 0)
    exit(1);
  for (unsigned I = 0; I < 8; I++)
    Aligned[I] = (Packet){I, 0, I & 1, I, Queued};
  memcpy(Queue, Aligned, 8 * sizeof *Queue);
  for (int I = 0; I < 2; I++)
    Kernels[I](Queue, 8);
  Queue[7].Class++;
  printf("%u %d %d\n", Queue[5].Sent, Queue[7].Class, Queue[1].State);
  free(Queue);
  free(Aligned);
}

int main(void) {
  bodies();
  cells();
  sites();
  probes();
  packets();
  return 0;
}
// NOLINTEND

/* In each case the layout can be seen, or a use is not understood. */
// NOLINTBEGIN
#pragma clang diagnostic ignored "-Weverything"
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define SHOW(Value) printf(#Value " = %g\n", Value)

static float length(const float *V) { return V[0] + V[1] + V[2]; }
static int byAddress(const void *A, const void *B) { return A < B; }

/* Written to a file. */
typedef struct {
  float X, Y, Z, W;
} P1;
float trap1(P1 *Ps, int N, float Sum) {
  fwrite(Ps, sizeof *Ps, N, stdout);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}goes to 'fwrite'
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* Read from a file. */
typedef struct {
  float X, Y, Z, W;
} P2;
float trap2(P2 *Ps, int N, float Sum) {
  fread(&Ps[1], sizeof *Ps, 1, stdin);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}goes to 'fread'
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* Taken as floats. */
typedef struct {
  float X, Y, Z, W;
} P3;
float trap3(P3 *Ps, int N, float Sum) {
  Sum += ((float *)Ps)[5];
  // CHECK: [[#@LINE+1]]: advice: {{.*}}is cast to another type
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* Compared as bytes. */
typedef struct {
  float X, Y, Z, W;
} P4;
float trap4(P4 *Ps, int N, float Sum) {
  Sum += memcmp(Ps, Ps + 1, sizeof *Ps);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}goes to 'memcmp'
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* Filled with a pattern. */
typedef struct {
  float X, Y, Z, W;
} P5;
float trap5(P5 *Ps, int N, float Sum) {
  memset(Ps, 0xff, N * sizeof *Ps);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}goes to 'memset'
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* Copied in part. */
typedef struct {
  float X, Y, Z, W;
} P6;
float trap6(P6 *Ps, int N, float Sum) {
  memcpy(Ps, Ps + 1, 8);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}goes to 'memcpy'
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* Walked from a field. */
typedef struct {
  float X, Y, Z, W;
} P7;
float trap7(P7 *Ps, int N, float Sum) {
  float *F = &Ps[0].X;
  Sum += F[2];
  // CHECK: [[#@LINE+1]]: advice: {{.*}}may be used to reach the fields beside it
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* A field's address taken for a vector. */
typedef struct {
  float X, Y, Z, W;
} P8;
float trap8(P8 *Ps, int N, float Sum) {
  Sum += length(&Ps[0].X);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}may be used to reach the fields beside it
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* Two fields cleared at once. */
typedef struct {
  float X, Y, Z, W;
} P9;
float trap9(P9 *Ps, int N, float Sum) {
  memset(&Ps[0].X, 0, 2 * sizeof(float));
  // CHECK: [[#@LINE+1]]: advice: {{.*}}may be used to reach the fields beside it
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* Found from a field's address. */
typedef struct {
  float X, Y, Z, W;
} P10;
float trap10(P10 *Ps, int N, float Sum) {
  Sum += ((P10 *)((char *)&Ps[1].Y - offsetof(P10, Y)))->Z;
  // CHECK: [[#@LINE+1]]: advice: {{.*}}may be used to reach the fields beside it
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* An address as a number. */
typedef struct {
  float X, Y, Z, W;
} P11;
float trap11(P11 *Ps, int N, float Sum) {
  Sum += (uintptr_t)&Ps[1] % 64;
  // CHECK: [[#@LINE+1]]: advice: {{.*}}is cast to another type
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* Given to unknown code. */
typedef struct {
  float X, Y, Z, W;
} P12;
float trap12(P12 *Ps, int N, float Sum) {
  void draw(P12 *);
  draw(Ps);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}'draw' is not defined in the project
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* Given to a function pointer without a prototype. */
typedef struct {
  float X, Y, Z, W;
} P13;
float trap13(P13 *Ps, int N, float Sum) {
  void (*Visit)() = 0;
  Visit(Ps);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}called through a pointer
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* Kept as a void pointer. */
typedef struct {
  float X, Y, Z, W;
} P14;
float trap14(P14 *Ps, int N, float Sum) {
  static void *Cookie;
  Cookie = Ps;
  // CHECK: [[#@LINE+1]]: advice: {{.*}}is cast to another type
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* From a mapping. */
typedef struct {
  float X, Y, Z, W;
} P15;
float trap15(P15 *Ps, int N, float Sum) {
  Ps = mmap(0, 4096, 3, 34, -1, 0);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}comes from storage that cannot be divided
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* In a union. */
typedef struct {
  float X, Y, Z, W;
} P16;
float trap16(P16 *Ps, int N, float Sum) {
  union {
    P16 *As;
    long Bits;
  } U;
  U.As = Ps;
  // CHECK: [[#@LINE+1]]: advice: {{.*}}a union
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* In a struct that is saved. */
typedef struct {
  float X, Y, Z, W;
} P17;
float trap17(P17 *Ps, int N, float Sum) {
  struct {
    P17 Some[4];
  } Save;
  Ps = Save.Some;
  fwrite(&Save, sizeof Save, 1, stdout);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}sees the bytes of what holds the elements
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* With an initialiser. */
typedef struct {
  float X, Y, Z, W;
} P18;
float trap18(P18 *Ps, int N, float Sum) {
  static P18 Table[] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
  Ps = Table;
  // CHECK: [[#@LINE+1]]: advice: {{.*}}{{lists whole elements|not declared as a plain}}
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* Of a variable length. */
typedef struct {
  float X, Y, Z, W;
} P19;
float trap19(P19 *Ps, int N, float Sum) {
  P19 Stack[N];
  Ps = Stack;
  // CHECK: [[#@LINE+1]]: advice: {{.*}}not declared as a plain
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* With two side effects. */
typedef struct {
  float X, Y, Z, W;
} P20;
float trap20(P20 *Ps, int N, float Sum) {
  Ps[rand() % N] = (P20){rand(), 0, 0, 0};
  // CHECK: [[#@LINE+1]]: advice: {{.*}}cannot be rewritten
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* Assigned in a chain. */
typedef struct {
  float X, Y, Z, W;
} P21;
float trap21(P21 *Ps, int N, float Sum) {
  Ps[0] = Ps[1] = Ps[2];
  // CHECK: [[#@LINE+1]]: advice: {{.*}}result of assigning
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* In a macro that prints its argument. */
typedef struct {
  float X, Y, Z, W;
} P22;
float trap22(P22 *Ps, int N, float Sum) {
  SHOW(Ps[0].X);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}turns this text into a string
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* Sorted by address. */
typedef struct {
  float X, Y, Z, W;
} P23;
float trap23(P23 *Ps, int N, float Sum) {
  qsort(Ps, N, sizeof *Ps, byAddress);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}may look at the addresses
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* In a branch that is switched off. */
typedef struct {
  float X, Y, Z, W;
} P24;
float trap24(P24 *Ps, int N, float Sum) {
#ifdef TRACE
  Sum += Ps[0].Y;
#endif
  // CHECK: [[#@LINE+1]]: advice: {{.*}}#if
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}

/* From an allocator that keeps accounts. */
typedef struct {
  float X, Y, Z, W;
} P25;
size_t Allocated;
void *countedMalloc(size_t Size) {
  Allocated += Size;
  return malloc(Size);
}
float trap25(P25 *Ps, int N, float Sum) {
  Ps = countedMalloc(N * sizeof *Ps);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}may do more with the size
  for (int I = 0; I < N; I++)
    Sum += Ps[I].X;
  return Sum;
}
// NOLINTEND

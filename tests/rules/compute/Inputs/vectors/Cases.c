// code: scalar cpu: 512 gcc -O2
// The same for C, where a loop moves to a function of its own or its function
// gets clones.
#include <stdio.h>
#include <string.h>

#define REAL float
enum { Side = 37 };

struct Text {
  char *Bytes;
  int Length;
};

static void pivot(int N, int Path[Side][Side]) {
  int I, J, K;
  // CHECK: [[#@LINE+1]]: proven: split the loop at that iteration and give
  for (K = 0; K < N; K++)
    for (I = 0; I < N; I++)
      for (J = 0; J < N; J++) // hot
        Path[I][J] = (Path[I][J] + Path[I][K] + Path[K][J]) % 1000;
}

static void otherRow(int N, REAL Grid[Side][Side]) {
  // CHECK: [[#@LINE+1]]: proven: mark the iterations as independent
  for (int I = 0; I < N; I++)
    for (int K = 0; K < I; K++)
      for (int J = K + 1; J < N; J++) // hot
        Grid[I][J] -= Grid[I][K] * Grid[K][J] / 4096;
}

// Whether an iteration reads what another one wrote depends on the distance.
static void shifted(REAL *Row, int N, int By) {
  // CHECK: [[#@LINE+1]]: advice: this may be the element that an earlier
  for (int I = 0; I < N; I++) // hot
    Row[I + By] += Row[I];
}

static size_t measured(char *To, const char *From) {
  size_t I;
  // CHECK: [[#@LINE+1]]: guarded: {{.*}}'From' and 'To' do not overlap
  for (I = 0; I < strlen(From); I++) // hot
    To[I] = (char)(From[I] == 'x' ? 0 : From[I] + 1);
  return I;
}

// This one may shorten the string that it measures.
static void shortened(char *Word) {
  // CHECK: [[#@LINE+1]]: proven: keep what it reuses in locals
  for (size_t I = 0; I < strlen(Word); I++) // code: scalar calls // hot
    Word[I] = (char)(Word[I] == 'q' ? 0 : Word[I] - 1);
}

static void members(struct Text *Line, long *Spaces) {
  // CHECK: [[#@LINE+1]]: guarded: keep what it reuses in locals
  for (int I = 0; I < Line->Length; I++) { // hot
    *Spaces += Line->Bytes[I] == ' ';
    Line->Bytes[I] ^= 1;
  }
}

static void wraps(REAL *Out, const REAL *In, unsigned From, unsigned N) {
  // CHECK: [[#@LINE+1]]: guarded: {{.*}}'restrict'
  for (unsigned I = 2; I < N; I++) // hot
    Out[From + I] = In[I] * 3 + 1;
}

#define AT(Line, Index) ((Line)->Bytes[(Index) * 2])

__attribute__((noinline)) static void macro(struct Text *Line) {
  // CHECK: [[#@LINE+1]]: guarded: keep what it reuses in locals
  for (int I = 0; I < Line->Length / 2; I++) { // hot
    const int Back = Line->Length / 2 - 1 - I;
    AT(Line, Back) += 2;
  }
}

static void show(const void *First, size_t Bytes) {
  unsigned long Hash = 0;
  for (size_t I = 0; I < Bytes; I++)
    Hash = Hash * 131 + ((const unsigned char *)First)[I];
  printf("%lx\n", Hash);
}

int main(int Argc, char **Argv) {
  static int Path[Side][Side];
  static REAL Grid[Side][Side];
  REAL Row[200];
  REAL Scale = (REAL)Argc / 3;
  int Odd = Argv[0] == 0;
  for (int I = 0; I < Side * Side; I++) {
    Path[I / Side][I % Side] = I * 7 % 23;
    Grid[I / Side][I % Side] = (REAL)(I * 7 % 23);
  }
  // CHECK: [[#@LINE+1]]: proven: give it a version for AVX2
  for (int I = 0; I < 200; I++) { // hot
    Row[I] = Scale * (REAL)I + 1;
    Odd += I & 1;
  }
  pivot(Side, Path);
  otherRow(Side, Grid);
  shifted(Row, 100, 2);
  wraps(Row, Row + 100, 3, 90);
  wraps(Row, Row + 100, -2U, 90);

  char Word[64] = "a quick brown fox jumps over the lazy dog", Copy[64] = "";
  printf("%zu\n", measured(Copy, Word));
  long Spaces = 0;
  struct Text Line = {Copy, 40};
  members(&Line, &Spaces);
  printf("%zu %ld %d\n", measured(Word + 50, Word + 50), Spaces, Odd);
  shortened(Word);
  macro(&Line);
  show(Path, sizeof Path);
  show(Grid, sizeof Grid);
  show(Row, sizeof Row);
  show(Word, sizeof Word);
  show(Copy, sizeof Copy);
  return 0;
}

/* Jacobi relaxation of a heated plate, ported line by line from Fortran, where
   the first subscript is the one that should vary fastest. */
#include "../support.h"

#ifdef SMALL
#define N 30
#define NSTEPS 600000
#else
#define N 1500
#define NSTEPS 25
#endif

static double T[N][N], TNEW[N][N];

static void RELAX(void) {
  /* Hot nest */
  for (int J = 1; J <= N - 2; J++)
    for (int I = 1; I <= N - 2; I++)
      TNEW[I][J] =
          0.25 * (T[I - 1][J] + T[I + 1][J] + T[I][J - 1] + T[I][J + 1]);
}

int main(int argc, char **argv) {
  for (int I = 0; I < N; I++)
    for (int J = 0; J < N; J++)
      T[I][J] = TNEW[I][J] = noise(I, J);

  for (long STEP = rounds_to_run(argc, argv, NSTEPS); STEP > 0; STEP--) {
    RELAX();
    memcpy(T, TNEW, sizeof T);
  }
  print_checksum(checksum(0, T, sizeof T));
  return 0;
}

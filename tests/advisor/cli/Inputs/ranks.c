/* An MPI program. It declares what it uses of MPICH, whose headers come only
   with a Fortran compiler. */
#include <stdio.h>

enum { World = 0x44000000 };
int MPI_Init(int *argc, char ***argv);
int MPI_Comm_rank(int group, int *rank);
int MPI_Comm_size(int group, int *size);
int MPI_Finalize(void);

#define SPIN(name, rounds)                                                     \
  __attribute__((noinline)) void name(void) {                                  \
    for (volatile int i = 0; i < (rounds); ++i) {                              \
    }                                                                          \
  }
SPIN(first_rank, 100000000)
SPIN(other_rank, 100000001)

int main(int argc, char **argv) {
  int rank = 0, size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(World, &rank);
  MPI_Comm_size(World, &size);
  (rank == 0 ? first_rank : other_rank)();
  printf("rank %d of %d\n", rank, size);
  return MPI_Finalize();
}

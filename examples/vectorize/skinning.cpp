// Transforms the vertices of a mesh by a 4x4 matrix, through plain pointers.
#include "../support.h"

#include <vector>

template <typename Real>
__attribute__((noinline)) void transform(const Real *Matrix, const Real *In,
                                         Real *Out, size_t Count) {
  // Hot loop
  for (size_t V = 0; V < Count; ++V)
    for (size_t Row = 0; Row < 4; ++Row) {
      Out[4 * V + Row] = 0;
      for (size_t Column = 0; Column < 4; ++Column)
        Out[4 * V + Row] += Matrix[4 * Row + Column] * In[4 * V + Column];
    }
}

int main(int Argc, char **Argv) {
  const size_t Vertices = 3000 + Argc;
  std::vector<float> Rest(4 * Vertices), Posed(4 * Vertices), Bone(16);
  for (size_t I = 0; I < Rest.size(); ++I)
    Rest[I] = float(noise(0, I)) / 256;
  uint64_t Sum = 0;
  for (long Frame = 0; Frame < rounds_to_run(Argc, Argv, 24000); ++Frame) {
    Bone[Frame % 16] = float(noise(1, Frame)) / 300;
    transform(Bone.data(), Rest.data(), Posed.data(), Vertices);
    if (Frame % 1000 == 0)
      Sum = checksum(Sum, Posed.data(), Posed.size() * sizeof(float));
  }
  print_checksum(Sum);
}

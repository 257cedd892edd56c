// Containers, templates and range-based loops.
#include "../Harness.h"

#include <algorithm>
#include <vector>

using Row = std::vector<double>;
using Rows = std::vector<Row>;

// The rows differ in length, so a tile runs together only up to its shortest.
static Row norms(const Rows &rows) {
  Row result;
  // CHECK: [[@LINE+3]]: proven: run 8 of 'row' at once in loop 'value'
  // FIXED: const Row &row = rows[row_i];
  // FIXED: const double value = row[value_i];
  for (const Row &row : rows) {
    double sum = 0;
    for (const double value : row)
      sum += std::max(value, 0.0);
    result.push_back(sum);
  }
  return result;
}

template <class T> struct Square {
  explicit Square(int size) : Size(size), Cells(size * size) {
    FILL(Cells.data(), Cells.size());
  }
  T &operator()(int r, int c) { return Cells[r * Size + c]; }

  void addProducts(Square &a) {
    // CHECK: [[@LINE+2]]: guarded: run 4 of 'i' by 4 of 'j' at once in loop 'k'
    // FIXED: decltype(+(*this)(0, 0))
    for (int i = 0; i < Size; i++)
      for (int j = 0; j <= i; j++)
        for (int k = 0; k < Size; k++)
          (*this)(i, j) += a(i, k) * a(j, k);
  }

  int Size;
  std::vector<T> Cells;
};

static void cheapestWays(Rows &cost, int n) {
  // CHECK: [[@LINE+1]]: guarded: run 8 of 'i' {{.*}}, each 2 behind the last
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      cost[i][j] +=
          std::min({cost[i - 1][j], cost[i][j - 1], cost[i - 1][j - 1]});
}

struct String {
  void swing(int steps) {
    // CHECK: [[@LINE+1]]: guarded: take 9 steps of 't' through loop 'i'
    for (int t = 0; t < steps; t++) {
      for (size_t i = 1; i + 1 < Now.size(); i++)
        Next[i] = Now[i - 1] + Now[i + 1] - Last[i];
      Last.swap(Now);
      std::swap(Now, Next);
    }
  }

  Row Last, Now, Next;
};

int main() {
  for (const int n : {0, 3, 8, 21}) {
    Rows Table(n);
    for (Row &Each : Table) {
      Each.resize(n + (nextNumber() & 3));
      FILL(Each.data(), Each.size());
    }
    cheapestWays(Table, n);
    show("norms", norms(Table).data(), n * sizeof(double));

    Square<double> First(n), Second(n);
    Square<float> Third(n), Fourth(n);
    First.addProducts(Second);
    First.addProducts(First);
    Third.addProducts(Fourth);
    show("doubles", First.Cells.data(), First.Cells.size() * sizeof(double));
    show("floats", Third.Cells.data(), Third.Cells.size() * sizeof(float));

    const size_t Length = n * 100;
    String Long{Row(Length), Row(Length), Row(Length)};
    FILL(Long.Now.data(), Length);
    Long.swing(20);
    show("string", Long.Now.data(), Length * sizeof(double));
  }
}

// Programs that can tell how a matrix is stored. Each gets advice, or an edit
// that keeps its output.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <vector>

constexpr int R = 6, C = 9;

#define FILL(a)                                                                \
  for (int i = 0; i < R; ++i)                                                  \
    for (int j = 0; j < C; ++j)                                                \
  a = std::rand() % 100

void show(const void *data, std::size_t bytes) {
  unsigned hash = 0;
  for (std::size_t k = 0; k < bytes; ++k)
    hash = hash * 31 + static_cast<const unsigned char *>(data)[k];
  std::printf("%u\n", hash);
}

void bytes() {
  std::vector<int> a(R * C);
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: advice
    for (int i = 0; i < R; ++i) // hot
      a[i * C + j] = std::rand();
  show(a.data(), a.size() * sizeof(int));
}

void rowCopy() {
  int a[R * C], row[C];
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: advice
    for (int i = 0; i < R; ++i) // hot
      a[i * C + j] = std::rand();
  std::memcpy(row, &a[2 * C], sizeof row);
  show(row, sizeof row);
}

void halfCleared() {
  int a[R * C];
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: advice: 'memset'
    for (int i = 0; i < R; ++i) // hot
      a[i * C + j] = std::rand();
  std::memset(a, 0, C * sizeof(int));
  std::printf("%d %d\n", a[3], a[C]);
}

void sorted() {
  std::vector<int> a(R * C);
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: advice: 'sort'
    for (int i = 0; i < R; ++i) // hot
      a[i * C + j] = std::rand();
  std::sort(a.begin(), a.end());
  std::printf("%d\n", a[C + 1]);
}

void whereIsTheLargest() {
  std::vector<int> a(R * C);
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: advice
    for (int i = 0; i < R; ++i) // hot
      a[i * C + j] = std::rand();
  std::printf("%td\n", std::max_element(a.begin(), a.end()) - a.begin());
}

void roundedSum() {
  std::vector<float> a(R * C);
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: proven
    for (int i = 0; i < R; ++i) // hot
      a[i * C + j] = static_cast<float>(std::rand()) / 7;
  float sum = 0;
  for (int k = 0; k < R * C; ++k)
    sum += a[k];
  for (const float x : a)
    sum -= x / 3;
  std::printf("%a\n", sum);
}

void initialized() {
  int a[2 * 5] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  for (int j = 0; j < 5; ++j)
    // CHECK: [[@LINE+1]]: advice: 'a' gets its elements from here
    for (int i = 0; i < 2; ++i) // hot
      std::printf("%d ", a[i * 5 + j]);
}

void reshaped() {
  std::vector<int> a(R * C);
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: guarded
    for (int i = 0; i < R; ++i) // hot
      a[i * C + j] = std::rand();
  for (int i = 0; i < C; ++i)
    std::printf("%d ", a[i * R + 2]);
}

void pastTheRow() {
  std::vector<int> a(R * C);
  for (int j = 0; j <= C; ++j)
    // CHECK: [[@LINE+1]]: guarded
    for (int i = 0; i < R - 1; ++i) // hot
      a[i * C + j] += std::rand() % 100;
  std::printf("%d %d\n", a[C], a[2 * C - 1]);
}

void counterChanges() {
  std::vector<int> a(R * C);
  for (int j = 0; j < C; ++j) {
    if (j == C - 1)
      j += 2;
    // CHECK: [[@LINE+1]]: guarded
    for (int i = 0; i < R - 1; ++i) // hot
      a[i * C + j] += std::rand() % 100;
  }
  std::printf("%d\n", a[C + 1]);
}

void limitChanges(int cols) {
  const int stride = cols;
  std::vector<int> a(R * stride);
  ++cols;
  for (int j = 0; j < cols; ++j)
    // CHECK: [[@LINE+1]]: guarded
    for (int i = 0; i < R - 1; ++i) // hot
      a[i * stride + j] += std::rand() % 100;
  std::printf("%d\n", a[stride]);
}

void thrown() {
  std::vector<int> a(R * C);
  try {
    for (int j = 0; j < C; ++j)
      // CHECK: [[@LINE+1]]: guarded
      for (int i = 0; i <= R; ++i) // hot
        a.at(i * C + j) = 1;
  } catch (const std::out_of_range &) {
    std::printf("%d\n", std::accumulate(a.begin(), a.end(), 0U));
  }
}

void grown() {
  std::vector<int> a(R * C);
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: advice
    for (int i = 0; i < R; ++i) // hot
      a[i * C + j] = std::rand();
  a.resize((R + 1) * C);
  std::printf("%d\n", a[2 * C + 3]);
}

struct Reshapable {
  int &at(int r, int c) { return cells[r * cols + c]; }
  void flip() { std::swap(rows, cols); }
  int rows = R, cols = C;
  std::vector<int> cells = std::vector<int>(rows * cols);
};

void flipped() {
  Reshapable m;
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: advice
    for (int i = 0; i < R; ++i) // hot
      m.at(i, j) = std::rand();
  m.flip();
  std::printf("%d\n", m.at(7, 2));
}

struct Late {
  Late(int r, int c) : cols(c), cells(r * c) {
    at(1, 2) = 5;
    rows = r;
  }
  int &at(int r, int c) { return cells[r * cols + c]; }
  int rows = 0, cols;
  std::vector<int> cells;
};

void setLate(int r) {
  Late m(r, C), other(r + 1, C + 1);
  for (int j = 0; j < m.cols; ++j)
    // CHECK: [[@LINE+1]]: guarded
    for (int i = 0; i < m.rows; ++i) // hot
      std::printf("%d", m.at(i, j) + other.at(1, 2));
}

struct Inline {
  int cells[R][C];
};

void objectBytes() {
  Inline m;
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: advice: this sees the bytes
    for (int i = 0; i < R; ++i) // hot
      m.cells[i][j] = std::rand();
  show(&m, sizeof m);
}

void flattened() {
  static int a[R][C];
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: assumed: {{.*}} past the end of its row
    for (int i = 0; i < R; ++i) // hot
      a[i][j] = std::rand();
  const int *all = &a[0][0];
  std::printf("%d\n", all[C + 4]);
}

void rowSize() {
  static int a[R][C];
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: advice
    for (int i = 0; i < R; ++i) // hot
      a[i][j] = std::rand();
  std::printf("%zu\n", sizeof a / sizeof a[0]);
}

void jagged() {
  std::vector<std::vector<int>> a(R, std::vector<int>(C));
  a[2].push_back(1);
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: advice
    for (int i = 0; i < R; ++i) // hot
      a[i][j] = std::rand();
}

void pivoted() {
  std::vector<std::vector<int>> a(R, std::vector<int>(C));
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: advice
    for (int i = 0; i < R; ++i) // hot
      a[i][j] = std::rand();
  std::swap(a[0], a[1]);
  std::printf("%d\n", a[0][3]);
}

void rowOutlivesItsIndex() {
  std::vector<std::vector<int>> a(R, std::vector<int>(C));
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: advice
    for (int i = 0; i < R; ++i) // hot
      a[i][j] = std::rand();
  int k = 1;
  const std::vector<int> &row = a[k];
  ++k;
  std::printf("%d\n", row[k]);
}

void noColumns(int cols) {
  std::vector<std::vector<int>> a(R, std::vector<int>(cols));
  for (int j = 0; j < cols; ++j)
    // CHECK: [[@LINE+1]]: proven
    for (int i = 0; i < R; ++i) // hot
      a[i][j] = std::rand();
  std::printf("%zu\n", a.size());
}

void fillInOrder() {
  std::vector<int> a(R * C);
  int next = 0;
  for (int i = 0; i < R; ++i)
    for (int j = 0; j < C; ++j)
      a[i * C + j] = next++;
  for (int i = 1; i < R; ++i)
    for (int j = 0; j < C - 1; ++j)
      a[i * C + j] += a[(i - 1) * C + j + 1];
  const int &pivot = a[2 * C + 2];
  for (int i = 0; i < R; ++i)
    for (int j = 0; j < C; ++j)
      a[i * C + j] += pivot;
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: proven
    for (int i = 0; i < R; ++i) // hot
      std::printf("%d ", a[i * C + j]);
}

void rowsOverlap() {
  std::vector<int> a(R * 4 * C);
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < C; ++j)
      a[i * 5 + j] = i;
  for (int j = 0; j < 4 * C; ++j)
    // CHECK: [[@LINE+1]]: proven
    for (int i = 0; i < R; ++i) // hot
      std::printf("%d ", a[i * 4 * C + j]);
}

void offsetIsPrinted() {
  std::vector<int> a(R * C);
  for (int j = 0; j < C; ++j)
    // CHECK: [[@LINE+1]]: proven
    for (int i = 0; i < R; ++i) { // hot
      const int k = i * C + j;
      a[k] = k;
    }
  std::printf("%d\n", a[2 * C + 5]);
}

// Another hot loop wants it as it is, so there is no finding at all.
void alsoAlongRows() {
  std::vector<int> a(R * C);
  FILL(a[i * C + j]);
  for (int j = 0; j < C; ++j)
    for (int i = 0; i < R; ++i) // hot
      std::printf("%d ", a[i * C + j]);
  for (int i = 0; i < R; ++i)
    for (int j = 0; j < C; ++j) // in order
      std::printf("%d ", a[i * C + j]);
}

int main(int argc, char **) {
  for (const auto trap :
       {bytes, rowCopy, halfCleared, sorted, whereIsTheLargest, roundedSum,
        initialized, reshaped, pastTheRow, counterChanges, thrown, grown,
        flipped, objectBytes, flattened, rowSize, jagged, pivoted,
        rowOutlivesItsIndex, fillInOrder, rowsOverlap, offsetIsPrinted,
        alsoAlongRows})
    trap();
  limitChanges(argc + 6);
  setLate(argc + 3);
  noColumns(argc - 1);
}

// code: scalar cpu: 512
// Loops that vectorize edits, and traps for it. main() runs them all, also with
// arguments that fail the guards.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <span>
#include <vector>

using Bytes = std::vector<uint8_t>;

struct Tone {
  int Gain = 3, Length = 40, Clipped = 0;

  void bytes(uint8_t *Out, const uint8_t *In) const {
    // CHECK: [[#@LINE+1]]: guarded: {{.*}}locals, {{.*}}'restrict'{{.*}}AVX2
    for (int I = 0; I < Length; ++I) // hot
      Out[I] = In[I] * Gain;
  }

  void counts(Bytes &All) {
    // CHECK: [[#@LINE+1]]: {{proven|guarded}}: keep what it reuses in locals
    for (uint8_t &Each : All) { // hot
      if (Each > 200)
        ++Clipped;
      Each = std::min<int>(Each * Gain, Length);
    }
  }

  int clipped() const { return Clipped; }
  // A callee reads the member, so a local cannot stand in for it.
  void seenByCallee(int *Out) {
    for (int I = 0; I < Length; ++I) { // hot
      Clipped += I;
      Out[I] = clipped();
    }
  }
};

class Picture {
public:
  Picture(unsigned W, unsigned H) : Width(W), Pixels(size_t(W) * H, 9) {}
  unsigned width() const { return Width; }
  uint8_t *data() { return Pixels.data(); }
  const uint8_t *data() const { return Pixels.data(); }
  uint8_t get(unsigned X, unsigned Y) const { return Pixels[Y * Width + X]; }
  void set(unsigned X, unsigned Y, uint8_t V) { Pixels[Y * Width + X] = V; }

private:
  unsigned Width;
  Bytes Pixels;
};

void accessors(Picture &Out, const Picture &In, unsigned Rows) {
  // CHECK: [[#@LINE+1]]: guarded: {{.*}}'restrict'{{.*}}'Out' is not 'In'
  for (unsigned Y = 0; Y < Rows; ++Y)
    for (unsigned X = 1; X < In.width(); ++X) // hot
      Out.set(X, Y, In.get(X - 1, Y) + X);
}

void copyThatMustStayOne(Picture &P, uint8_t *Old) {
  // CHECK: [[#@LINE+1]]: guarded:
  for (unsigned X = 0; X < P.width(); ++X) { // hot
    const uint8_t &Before = P.get(X, 0);
    P.set(X, 0, X);
    Old[X] = Before;
  }
}

template <typename T> T checked(std::vector<T> &Out, const std::vector<T> &In) {
  T Most = 0;
  size_t I = 0;
  // CHECK: [[#@LINE+1]]: guarded: {{.*}}'restrict'
  for (I = 0; I < Out.size(); ++I) { // hot
    Out.at(I) = In.at(I) * 2;
    Most = std::max(Most, Out[I]);
  }
  return Most + T(I);
}

void fixedTests(std::span<float> Data, int Mode, const double *Level) {
  // CHECK: [[#@LINE+1]]: proven: {{.*}}move the test out
  for (float &X : Data) { // hot
    const float Half = X / 2;
    if (Mode == 0)
      X = Half;
    else if (Mode == 1)
      X *= float(std::sqrt(*Level));
  }
}

void serialPart(const std::vector<float> &In, float *Out, float Level) {
  // CHECK: [[#@LINE+1]]: guarded: {{.*}}around its serial part
  for (size_t I = 0; I < In.size(); ++I) { // hot
    const float Shaped = In[I] / (1 + In[I] * In[I]);
    Level = Level * 0.5F + Shaped;
    Out[I] = Level;
  }
}

// What is safe to load only under its test stays there.
void behindATest(uint8_t *Out, int N, const int *Maybe) {
  // CHECK: [[#@LINE+1]]: {{proven|guarded}}:
  for (int I = 0; I < N; ++I) // hot
    Out[I] = Out[I] == 77 ? *Maybe : Out[I] + 1;
}

[[gnu::weak]] float external(float X);
void hindrances(float *Out, const float *In, int N) {
  // CHECK: [[#@LINE+1]]: advice: the compiler cannot see into this call
  for (int I = 0; I < N; ++I) // hot
    Out[I] = external(In[I]);
  // CHECK: [[#@LINE+1]]: advice: this may have to set errno
  for (int I = 0; I < N; ++I) // hot
    Out[I] = std::sqrt(In[I]);
  // CHECK: [[#@LINE+1]]: advice: this may be the element that an earlier
  for (int I = 1; I < N; ++I) // hot
    Out[I] = Out[I - 1] + In[I];
}

long wider(const std::vector<int> &All, int Least) {
  long Sum = 0;
  // CHECK: [[#@LINE+1]]: proven: give it a version for AVX2
  for (auto It = All.begin(); It != All.end(); ++It) // code: packed 128 // hot
    Sum += *It;
  const auto Begin = All.begin(), End = All.end();
  // CHECK: [[#@LINE+1]]: proven: give it a version for AVX2
  return Sum + std::count(Begin, End, Least); // code: packed 128 // hot
}

void iterators(Bytes &All) {
  // CHECK: [[#@LINE+1]]: proven: keep what it reuses in locals and give
  for (auto It = All.begin(); It != All.end(); ++It) // hot
    *It += 3;
  // This one's end moves.
  for (auto It = All.begin(); It < All.end(); ++It) { // hot
    *It += 1;
    if (*It == 9)
      All.pop_back();
  }
}

// These get no version, and so no finding.
constexpr int atCompileTime(const int *All, int N) {
  int Sum = 0;
  for (int I = 0; I < N; ++I) // code: packed 128 // hot
    Sum += All[I];
  return Sum;
}

int leaves(const int *All, int N) {
  for (int I = 0; I < N; ++I) // code: packed 128 // hot
    if (All[I] == 5)
      return I;
  return -1;
}

int handled(const std::vector<int> &All, int N) {
  int Sum = 0;
  try {
    for (auto I = 0L; I != N; I += 1 + (Sum & 1)) // code: packed 128 // hot
      Sum += All.at(I);
  } catch (...) {
    return -Sum;
  }
  return Sum;
}

void wideAlready(int *All, int N) {
  for (int I = 0; I < N; ++I) // code: packed 256 // hot
    All[I] *= 3;
}

template <typename T> void show(const T *First, size_t Count) {
  uint64_t Hash = 0;
  const auto *Raw = reinterpret_cast<const uint8_t *>(First);
  for (size_t I = 0; I < Count * sizeof(T); ++I)
    Hash = Hash * 131 + Raw[I];
  std::printf("%lx\n", Hash);
}

template <typename T> std::vector<T> numbers(size_t Count) {
  std::vector<T> All(Count);
  for (size_t I = 0; I < Count; ++I)
    All[I] = T(I * 37 % 251);
  return All;
}

int main() {
  Tone Loud;
  Bytes A = numbers<uint8_t>(200), B = A, None;
  Loud.bytes(A.data(), B.data());
  Loud.bytes(A.data() + 1, A.data());
  Tone Own{.Gain = 2, .Length = 3};
  Own.bytes(reinterpret_cast<uint8_t *>(&Own), B.data() + 1);
  Loud.counts(B);
  Loud.counts(None);
  std::vector<int> Whole = numbers<int>(150), Short(20);
  Loud.seenByCallee(Whole.data());
  std::printf("%d %d\n", Own.Gain, Loud.Clipped);

  Picture P(70, 5), Q(70, 5);
  accessors(P, Q, 5);
  accessors(P, P, 4);
  copyThatMustStayOne(P, B.data());
  behindATest(Q.data(), 70, nullptr);
  show(P.data(), 350);
  show(Q.data(), 350);

  std::printf("%d\n", checked(Short, Whole));
  try {
    checked(Whole, Short);
  } catch (const std::exception &) {
    std::puts("thrown");
  }
  std::vector<float> F = numbers<float>(150), G = F;
  const double Level = 2;
  for (int Mode = 0; Mode < 3; ++Mode)
    fixedTests(F, Mode, Mode == 1 ? &Level : nullptr);
  serialPart(F, G.data(), 1);
  serialPart(F, F.data(), 2);
  std::printf("%ld %d %d %d\n", wider(Whole, 74), leaves(Whole.data(), 9),
              handled(Short, 99), atCompileTime(Whole.data(), 9));
  iterators(A);
  show(A.data(), A.size());
  show(B.data(), 200);
  show(Whole.data(), 150);
  show(F.data(), 150);
  show(G.data(), 150);
}

// In each case the layout or an element's identity can be seen, or a use is not
// understood.
// NOLINTBEGIN
#pragma clang diagnostic ignored "-Weverything"
#include <algorithm>
#include <cstdio>
#include <functional>
#include <vector>

struct Counted {
  Counted();
  Counted(const Counted &);
};
struct Pair {
  float A, B;
};
void *Registry;
std::function<float()> Later;

template <class T> void exchange(T &A, T &B) {
  T Old = A;
  A = B;
  B = Old;
}

// A destructor that is heard.
struct P1 {
  float X, Y, Z, W;
  ~P1() { std::puts("gone"); }
};
float trap1(std::vector<P1> &Ps, float Sum) {
  // CHECK: [[#@LINE+1]]: advice: {{.*}}would run at other times
  for (const P1 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A field that counts its copies.
struct P2 {
  float X, Y, Z, W;
  Counted Tally;
};
float trap2(std::vector<P2> &Ps, float Sum) {
  // CHECK: [[#@LINE+1]]: advice: {{.*}}runs code of its own
  for (const P2 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A constructor that registers the element.
struct P3 {
  float X, Y, Z, W;
  P3() { Registry = this; }
};
float trap3(std::vector<P3> &Ps, float Sum) {
  // CHECK: [[#@LINE+1]]: advice: {{.*}}may keep the address
  for (const P3 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A field that points into its element.
struct P4 {
  float X, Y, Z, W;
  float *Own = &Y;
};
float trap4(std::vector<P4> &Ps, float Sum) {
  // CHECK: [[#@LINE+1]]: advice: {{.*}}may keep the address
  for (const P4 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A reference to an element with a bit-field.
struct P5 {
  float X, Y, Z, W;
  int Flag : 1;
};
void flag(P5 &P) { P.Flag = 0; }
float trap5(std::vector<P5> &Ps, float Sum) {
  flag(Ps[0]);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}cannot refer to the bit-field
  for (const P5 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A virtual function.
struct P6 {
  float X, Y, Z, W;
  virtual void draw() {}
};
float trap6(std::vector<P6> &Ps, float Sum) {
  // CHECK: [[#@LINE+1]]: advice: {{.*}}virtual functions
  for (const P6 &P : Ps)
    Sum += P.X;
  return Sum;
}

// An element that walks its own fields.
struct P7 {
  float X, Y, Z, W;
  float at(int I) const { return (&X)[I]; }
};
float trap7(std::vector<P7> &Ps, float Sum) {
  Sum += Ps[0].at(2);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}reach the fields beside it
  for (const P7 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A field taken for a larger type.
struct P8 {
  float X, Y, Z, W;
};
float trap8(std::vector<P8> &Ps, float Sum) {
  Sum += reinterpret_cast<Pair &>(Ps[0].X).B;
  // CHECK: [[#@LINE+1]]: advice: {{.*}}taken for another type
  for (const P8 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A pointer to a member.
struct P9 {
  float X, Y, Z, W;
};
float trap9(std::vector<P9> &Ps, float Sum) {
  float P9::*Which = &P9::Y;
  Sum += Ps[0].*Which;
  // CHECK: [[#@LINE+1]]: advice: {{.*}}cannot be rewritten
  for (const P9 &P : Ps)
    Sum += P.X;
  return Sum;
}

// The data as bytes.
struct P10 {
  float X, Y, Z, W;
};
float trap10(std::vector<P10> &Ps, float Sum) {
  std::fwrite(Ps.data(), sizeof(P10), Ps.size(), stdout);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}goes to 'fwrite'
  for (const P10 &P : Ps)
    Sum += P.X;
  return Sum;
}

// Pointers kept in a container.
struct P11 {
  float X, Y, Z, W;
};
float trap11(std::vector<P11> &Ps, float Sum) {
  std::vector<P11 *> Near;
  Near.push_back(&Ps[0]);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}goes to 'push_back'
  for (const P11 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A reference kept in an object.
struct P12 {
  float X, Y, Z, W;
};
float trap12(std::vector<P12> &Ps, float Sum) {
  struct Handle {
    P12 &To;
  } First{Ps[0]};
  // CHECK: [[#@LINE+1]]: advice: {{.*}}a reference to an element
  for (const P12 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A reference in a lambda that outlives it.
struct P13 {
  float X, Y, Z, W;
};
float trap13(std::vector<P13> &Ps, float Sum) {
  P13 &First = Ps[0];
  Later = [&First] { return First.Y; };
  // CHECK: [[#@LINE+1]]: advice: {{.*}}a lambda captures
  for (const P13 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A lambda that copies through a reference.
struct P14 {
  float X, Y, Z, W;
};
float trap14(std::vector<P14> &Ps, float Sum) {
  P14 &First = Ps[0];
  auto Old = [First] { return First.Y; };
  First.Y++;
  Sum += Old();
  // CHECK: [[#@LINE+1]]: advice: {{.*}}a lambda captures
  for (const P14 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A template that makes its own copy.
struct P15 {
  float X, Y, Z, W;
};
float trap15(std::vector<P15> &Ps, float Sum) {
  exchange(Ps[0], Ps[1]);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}comes from a template
  for (const P15 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A wrapper for a reference.
struct P16 {
  float X, Y, Z, W;
};
float trap16(std::vector<P16> &Ps, float Sum) {
  auto First = std::ref(Ps[0]);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}goes to 'ref'
  for (const P16 &P : Ps)
    Sum += P.X;
  return Sum;
}

// The type of a field.
struct P17 {
  float X, Y, Z, W;
};
float trap17(std::vector<P17> &Ps, float Sum) {
  decltype(Ps[0].X) Copy = Ps[0].Y;
  Copy++;
  // CHECK: [[#@LINE+1]]: advice: {{.*}}would become that of a stand-in
  for (const P17 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A choice between an element and a lone record.
struct P18 {
  float X, Y, Z, W;
};
float trap18(std::vector<P18> &Ps, float Sum) {
  P18 Lone{};
  P18 &Either = Sum > 0 ? Ps[0] : Lone;
  Either.Y++;
  // CHECK: [[#@LINE+1]]: advice: {{.*}}lone record
  for (const P18 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A callback behind std::function.
struct P19 {
  float X, Y, Z, W;
};
float trap19(std::vector<P19> &Ps, float Sum) {
  std::function<void(const P19 &)> Visit;
  std::for_each(Ps.begin(), Ps.end(), Visit);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}is not known
  for (const P19 &P : Ps)
    Sum += P.X;
  return Sum;
}

// An overload that would win over the one that takes a stand-in.
struct P20 {
  float X, Y, Z, W;
};
template <class T> float weigh(const T &) { return 0; }
float weigh(const P20 &P) { return P.Y; }
float trap20(std::vector<P20> &Ps, float Sum) {
  Sum += weigh(Ps[0]);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}could come to this overload
  for (const P20 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A constructor that keeps the address of what emplace_back passes on.
struct P22 {
  float X, Y, Z, W;
};
struct Watcher {
  explicit Watcher(const P22 &P) : Watched(&P) {}
  const P22 *Watched;
};
float trap22(std::vector<P22> &Ps, std::vector<Watcher> &Watchers, float Sum) {
  Watchers.emplace_back(Ps[0]);
  // CHECK: [[#@LINE+1]]: advice: {{.*}}goes to 'emplace_back'
  for (const P22 &P : Ps)
    Sum += P.X;
  return Sum;
}

// A callback that would get a stand-in where it now gets a copy.
struct P23 {
  float X, Y, Z, W;
};
float trap23(std::vector<P23> &Ps, float Sum) {
  // CHECK: [[#@LINE+1]]: advice: {{.*}}needs each element whole
  std::for_each(Ps.begin(), Ps.end(), [](auto Copy) { Copy.X = 0; });
  for (const P23 &P : Ps)
    Sum += P.X;
  return Sum;
}
// NOLINTEND

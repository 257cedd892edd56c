// clang-format off
// In each case the program can observe the layout or the order of the fields.
// NOLINTBEGIN(bugprone-*,clang-diagnostic-*): the dubious forms are the point.
#include "Walk.h"
#include <atomic>
#include <bit>
#include <compare>
#include <cstdio>
#include <cstring>
#include <memory>
#include <ostream>
#include <span>
#include <string>
#include <vector>

struct Streamed { char a; double b; char c; };
WALK(Streamed) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'Streamed' is passed to 'write'
void save(std::ostream &out, const std::vector<Streamed> &all) { out.write(reinterpret_cast<const char *>(all.data()), 24); }

struct Generic { char a; double b; char c; };
WALK(Generic) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'Generic' is passed to 'fwrite'
template <typename T> void dump(const T &value) { std::fwrite(&value, sizeof(T), 1, stdout); }
void save(const Generic &one) { dump(one); }

struct Itself { char a; double b; char c; bool same(const Itself &o) const { return !std::memcmp(this, &o, sizeof o); } };
WALK(Itself) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'Itself' is passed to 'memcmp'

struct BitCast { char a; double b; char c; };
WALK(BitCast) // CHECK: {{^}}[[@LINE]]: advice: 'bit_cast' may look at the bytes
struct Raw { long w[3]; };
long word(BitCast one) { return std::bit_cast<Raw>(one).w[1]; }

struct AsBytes { char a; double b; char c; };
WALK(AsBytes) // CHECK: {{^}}[[@LINE]]: advice: 'as_bytes' may look at the bytes
auto first(std::span<AsBytes> all) { return std::as_bytes(all)[8]; }

struct Reference { char a; double b; char c; };
WALK(Reference) // CHECK: {{^}}[[@LINE]]: advice: a 'Reference' is taken for a 'Mirror'
struct Mirror { char a; double b; };
double peek(Reference &one) { return reinterpret_cast<Mirror &>(one).b; }

struct FromBuffer { char a; double b; char c; };
WALK(FromBuffer) // CHECK: {{^}}[[@LINE]]: advice: the memory of a 'FromBuffer' comes from 'data'
const FromBuffer *view(const std::vector<char> &bytes) { return reinterpret_cast<const FromBuffer *>(bytes.data()); }

struct Derived { char a; double b; char c; };
WALK(Derived) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'Derived' is passed to 'fread'
struct More : Derived { int d; };
void load(More &m) { std::fread(&m, 1, 28, stdin); }

struct InPair { char a; double b; char c; };
WALK(InPair) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'InPair' is passed to 'fread'
void load(std::pair<int, InPair> &p) { std::fread(&p, 1, 32, stdin); }

struct Atomic { char a; double b; char c; };
WALK(Atomic) // CHECK: {{^}}[[@LINE]]: advice: '{{.*}}' may look at the bytes
bool lockFree(std::atomic<Atomic> &one) { return one.is_lock_free(); }

struct ByReference { char a; double b; float x, y; char c; };
WALK(ByReference) // CHECK: {{^}}[[@LINE]]: advice: the address of 'ByReference::x' is the base of pointer arithmetic
float after(const float &v) { return (&v)[1]; }
float y(ByReference &one) { return after(one.x); }

struct Subscripted { char a; double b; float x, y; char c; float operator[](int k) const { return *(&x + k); } };
WALK(Subscripted) // CHECK: {{^}}[[@LINE]]: advice: the address of 'Subscripted::x' is the base of pointer arithmetic

struct Spanned { char a; double b; float x, y; char c; };
WALK(Spanned) // CHECK: {{^}}[[@LINE]]: advice: the address of 'Spanned::x' is passed to 'span'
std::span<float> xy(Spanned &one) { return {&one.x, 2}; }

struct Ordered { char a; double b; char c; auto operator<=>(const Ordered &) const = default; };
WALK(Ordered) // CHECK: {{^}}[[@LINE]]: advice: a defaulted <=> compares

struct Chained { char a; double b; char c; Chained() : a(1), b(a + 1), c(b + 1) {} };
WALK(Chained) // CHECK: {{^}}[[@LINE]]: advice: the order in which {{.*}} are initialised here

struct Defaulted { char a = 1; double b = a + 1; char c = b + 1; };
WALK(Defaulted) // CHECK: {{^}}[[@LINE]]: advice: the declaration of '{{.}}' names '{{.}}'

struct Counted { char a; double b; char c; };
WALK(Counted) // CHECK: {{^}}[[@LINE]]: advice: the order in which {{.*}} are initialised here
Counted next(int &n) { return {char(n++), double(n++), char(n++)}; }

struct Drawn { char a; double b; char c; };
WALK(Drawn) // CHECK: {{^}}[[@LINE]]: advice: the order in which {{.*}} are initialised here
int draw();
Drawn roll() { return {.a = char(draw()), .b = 1.0 * draw(), .c = char(draw())}; }

struct Helped { char a; double b; char c; double twice() const { return 2 * a; } char half() const { return b / 2; } Helped() : a(1), b(twice()), c(half()) {} };
WALK(Helped) // CHECK: {{^}}[[@LINE]]: advice: the order in which {{.*}} are initialised here

struct Moved { char a; std::unique_ptr<int> p; char b; Moved(std::unique_ptr<int> q) : a(q != nullptr), p(std::move(q)), b(q != nullptr) {} };
WALK(Moved) // CHECK: {{^}}[[@LINE]]: advice: the order in which {{.*}} are initialised here

template <typename T> struct Noisy { T v; ~Noisy() { std::puts("bye"); } operator T() const { return v; } };
struct Loud { Noisy<char> a; Noisy<double> b; Noisy<char> c; };
WALK(Loud) // CHECK: {{^}}[[@LINE]]: advice: the order in which {{.*}} are destroyed may matter
 

struct Shared { char a; double b; char c; };
WALK(Shared) // CHECK: {{^}}[[@LINE]]: advice: this template lists the fields of 'Shared' and those of other types
struct Other { int x, y, z; };
template <typename T> T make() { return T{1, 2, 3}; }
double both() { return make<Shared>().b + make<Other>().y; }

struct Bound { char a; double b; char c; };
WALK(Bound) // CHECK: {{^}}[[@LINE]]: advice: this template lists the fields of 'Bound' and those of other types
struct Triple { int x, y, z; };
int either() { auto first = [](auto v) { auto [x, y, z] = v; return int(x); }; return first(Bound{}) + first(Triple{}); }

struct Forwarded { char a; double b; char c; };
WALK(Forwarded) // CHECK: {{^}}[[@LINE]]: advice: this list of the fields of 'Forwarded' is not written out
template <typename... A> Forwarded build(A... values) { return Forwarded{values...}; }
Forwarded built() { return build('a', 2.0, 'c'); }

struct Unused { char a; double b; char c; };
WALK(Unused) // CHECK: {{^}}[[@LINE]]: advice: this template is never instantiated
template <typename T> Unused later(T v) { return {v, v, v}; }
// NOLINTEND(bugprone-*,clang-diagnostic-*)

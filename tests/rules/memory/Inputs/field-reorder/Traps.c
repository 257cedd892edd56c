// clang-format off
// In each case the program can observe the layout, so there must be no edit.
// NOLINTBEGIN(bugprone-*,clang-diagnostic-*): the dubious forms are the point.
#include "Walk.h"
#include <fcntl.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

struct Written { char a; double b; char c; };
WALK(Written) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'Written' is passed to 'fwrite'
void save(struct Written *p, FILE *f) { fwrite(p, sizeof *p, 1, f); }

struct Read { char a; double b; char c; };
WALK(Read) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'Read' is passed to 'read'
long load(struct Read *p) { return read(0, p, sizeof *p); }

struct Compared { char a; double b; char c; };
WALK(Compared) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'Compared' is passed to 'memcmp'
int less(struct Compared *p, struct Compared *q) { return memcmp(p, q, sizeof *p) < 0; }

struct PartlyCopied { char a; double b; char c; };
WALK(PartlyCopied) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'PartlyCopied' is passed to 'memcpy'
void head(struct PartlyCopied *p, struct PartlyCopied *q) { memcpy(p, q, 16); }

struct PartlyCleared { char a; double b; char c; };
WALK(PartlyCleared) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'PartlyCleared' is passed to 'memset'
void wipe(struct PartlyCleared *p) { memset(p, 0, sizeof *p - 8); }

struct Serialised { char a; double b; char c; };
WALK(Serialised) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'Serialised' is passed to 'memcpy'
void pack(char *out, struct Serialised *p) { memcpy(out, p, sizeof *p); }

struct Hashed { char a; double b; char c; };
WALK(Hashed) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'Hashed' is {{.*}}
static int fold(const void *data, int n) { const unsigned char *at = data; int h = 0; while (n--) h += *at++; return h; }
int hash(struct Hashed *p) { return fold(p, 16); }

struct Punned { char a; double b; char c; };
WALK(Punned) // CHECK: {{^}}[[@LINE]]: advice: a 'struct Punned' is taken for a 'long'
long bits(struct Punned *p) { return ((long *)p)[1]; }

struct ThroughVoid { char a; double b; char c; };
WALK(ThroughVoid) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'ThroughVoid' is taken for a 'double'
static void *slot;
void put(struct ThroughVoid *p) { slot = p; }
double second(void) { return ((double *)slot)[1]; }

struct ThroughField { char a; double b; char c; };
WALK(ThroughField) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'ThroughField' is {{.*}}
struct Box { void *item; };
void fill(struct Box *box, struct ThroughField *p) { *box = (struct Box){p}; }
char peek(struct Box *box) { return *(char *)box->item; }

struct ThroughCallback { char a; double b; char c; };
WALK(ThroughCallback) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'ThroughCallback' is passed to 'write'
static long emit(const void *data, int n) { return write(1, data, n); }
long (*sink)(const void *, int) = emit;
void dump(struct ThroughCallback *p) { sink(p, 9); }

struct ThroughOutParameter { char a; double b; char c; };
WALK(ThroughOutParameter) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'ThroughOutParameter' is {{.*}}
static void give(void **out, struct ThroughOutParameter *p) { *out = p; }
short taken(struct ThroughOutParameter *p) { void *raw; give(&raw, p); return *(short *)raw; }

struct InLibraryStruct { char a; double b; char c; };
WALK(InLibraryStruct) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'InLibraryStruct' is stored in 'iov_base'
long gather(struct InLibraryStruct *p) { struct iovec v = {p, 24}; return writev(1, &v, 1); }

struct Mapped { char a; double b; char c; };
WALK(Mapped) // CHECK: {{^}}[[@LINE]]: advice: the memory of a 'Mapped' comes from 'mmap'
struct Mapped *map(int fd) { return mmap(0, 4096, PROT_READ, MAP_PRIVATE, fd, 0); }

struct ReadFirst { char a; double b; char c; };
WALK(ReadFirst) // CHECK: {{^}}[[@LINE]]: advice: the memory of a 'ReadFirst' is passed to 'fread'
struct ReadFirst *slurp(FILE *f) { void *raw = malloc(4096); fread(raw, 1, 4096, f); return raw; }

struct FromBytes { char a; double b; char c; };
WALK(FromBytes) // CHECK: {{^}}[[@LINE]]: advice: the memory of a 'FromBytes' comes from 'image'
_Alignas(8) unsigned char image[48] = {1, 2, 3};
struct FromBytes *view(void) { return (struct FromBytes *)image; }

struct AtOffset { char a; double b; char c; };
WALK(AtOffset) // CHECK: {{^}}[[@LINE]]: advice: the memory of a 'AtOffset' comes from pointer arithmetic
struct AtOffset *at(int i) { static char *base; base = malloc(4096); return (struct AtOffset *)(base + 24 * i); }

struct FromNumber { char a; double b; char c; };
WALK(FromNumber) // CHECK: {{^}}[[@LINE]]: advice: the memory of a 'FromNumber' comes from a number
struct FromNumber *device(void) { return (struct FromNumber *)0x1000; }

struct InUnion { char a; double b; char c; };
WALK(InUnion) // CHECK: {{^}}[[@LINE]]: advice: a union overlays 'InUnion'
union Words { struct InUnion record; long words[3]; };

struct Offset { char a; double b; char c; };
WALK(Offset) // CHECK: {{^}}[[@LINE]]: advice: offsetof depends on the layout of 'Offset'
int where(void) { return offsetof(struct Offset, c); }

struct Distance { char a; double b; char c; };
WALK(Distance) // CHECK: {{^}}[[@LINE]]: advice: {{.*}} is measured against another
long gap(struct Distance *p) { return &p->c - &p->a; }

struct SizePrinted { char a; double b; char c; };
WALK(SizePrinted) // CHECK: {{^}}[[@LINE]]: advice: the size of 'SizePrinted' is passed to 'printf'
void tell(void) { printf("%zu\n", sizeof(struct SizePrinted)); }

struct SizeCounts { char a; double b; char c; };
WALK(SizeCounts) // CHECK: {{^}}[[@LINE]]: advice: the size of 'SizeCounts' is used in a calculation
int fits(int n) { size_t most = 4096 / sizeof(struct SizeCounts); return n < most; }

struct SizeAsserted { char a; double b; char c; };
WALK(SizeAsserted) // CHECK: {{^}}[[@LINE]]: advice: the size of 'SizeAsserted' is compared here
_Static_assert(sizeof(struct SizeAsserted) == 24, "the format");

struct SizeAsBound { char a; double b; char c; };
WALK(SizeAsBound) // CHECK: {{^}}[[@LINE]]: advice: the size of 'SizeAsBound' is used here
char spare[sizeof(struct SizeAsBound)];

struct SizeOfOther { char a; double b; char c; };
WALK(SizeOfOther) // CHECK: {{^}}[[@LINE]]: advice: the size of 'SizeOfOther' sizes memory for another type
long *longs(void) { return malloc(sizeof(struct SizeOfOther)); }

struct Indexed { char a; double b; float x, y; char c; };
WALK(Indexed) // CHECK: {{^}}[[@LINE]]: advice: the address of 'Indexed::x' is the base of pointer arithmetic
float axis(struct Indexed *p, int k) { return (&p->x)[k]; }

struct IndexedLater { char a; double b; float x, y; char c; };
WALK(IndexedLater) // CHECK: {{^}}[[@LINE]]: advice: the address of 'IndexedLater::x' is the base of pointer arithmetic
static float dot(const float *v) { return v[0] * v[1]; }
float square(struct IndexedLater *p) { float *first = &p->x; return dot(first); }

struct Overrun { char a; double b; float x, y; char c; };
WALK(Overrun) // CHECK: {{^}}[[@LINE]]: advice: the address of 'Overrun::x' is passed to 'memset'
void zero(struct Overrun *p) { memset(&p->x, 0, 2 * sizeof(float)); }

struct ArrayOverrun { char a; double b; char tag[2], c; };
WALK(ArrayOverrun) // CHECK: {{^}}[[@LINE]]: advice: the address of 'ArrayOverrun::tag' is passed to 'memcpy'
void label(struct ArrayOverrun *p) { memcpy(p->tag, "abc", 3); }

struct FieldToOutside { char a; double b; float x, y; char c; };
WALK(FieldToOutside) // CHECK: {{^}}[[@LINE]]: advice: the address of 'FieldToOutside::x' is passed to 'vertex', which is outside
void vertex(const float *xy);
void draw(struct FieldToOutside *p) { vertex(&p->x); }

struct Outside { char a; double b; char c; };
WALK(Outside) // CHECK: {{^}}[[@LINE]]: advice: 'library' can see 'Outside', and is defined outside
void library(struct Outside *p);
void use(struct Outside *p) { library(p); }

struct OutsideIndirectly { char a; double b; char c; };
WALK(OutsideIndirectly) // CHECK: {{^}}[[@LINE]]: advice: 'consume' can see 'OutsideIndirectly', and is defined outside
struct Batch { struct OutsideIndirectly *items; };
void consume(struct Batch *batch);
void hand(struct Batch *batch) { consume(batch); }

struct OutsideAsVoid { char a; double b; char c; };
WALK(OutsideAsVoid) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'OutsideAsVoid' is passed to 'upload', which is outside
void upload(const void *data);
void share(struct OutsideAsVoid *p) { upload(p); }

struct OutsideTable { char a; double b; char c; };
WALK(OutsideTable) // CHECK: {{^}}[[@LINE]]: advice: 'table' can see 'OutsideTable', and is defined outside
extern struct OutsideTable table[];
char top(void) { return table[0].a; }

struct Enclosed { char a; double b; char c; };
WALK(Enclosed) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'Enclosed' is passed to 'fwrite'
struct Header { int version; struct Enclosed first[2]; };
void store(struct Header *h, FILE *f) { fwrite(h, 1, 56, f); }

struct Variadic { char a; double b; char c; };
WALK(Variadic) // CHECK: {{^}}[[@LINE]]: advice: a pointer to 'Variadic' is passed without a type
int any(int n, ...) { va_list list; va_start(list, n); n = va_arg(list, char *)[8]; va_end(list); return n; }
int pass(struct Variadic *p) { return any(1, p); }

struct Assembly { char a; double b; char c; };
WALK(Assembly) // CHECK: {{^}}[[@LINE]]: advice: assembly code uses 'Assembly'
long fetch(struct Assembly *p) { long v; __asm__("movq 8(%1), %0" : "=r"(v) : "r"(p)); return v; }

struct Sectioned { char a; double b; char c; };
WALK(Sectioned) // CHECK: {{^}}[[@LINE]]: advice: 'Sectioned' is put into a section
__attribute__((section("records"))) struct Sectioned entry;

struct Packed { char a; double b; char c; };
WALK(Packed) // CHECK: {{^}}[[@LINE]]: advice: 'Wire' is packed
struct __attribute__((packed)) Wire { char kind; struct Packed body; };

struct Inactive { char a; double b; char c; };
WALK(Inactive) // CHECK: {{^}}[[@LINE]]: advice: 'Inactive' is used in an #if branch
#ifdef _WIN32
struct Inactive initial = {1, 2.0, 3};
#endif

struct InactiveVariable { char a; double b; char c; };
WALK(InactiveVariable) // CHECK: {{^}}[[@LINE]]: advice: 'record' is used in an #if branch
void trace(struct InactiveVariable *record) {
#ifdef TRACE
  fwrite(record, 24, 1, stderr);
#endif
}

struct InactiveMacro { char a; double b; char c; };
WALK(InactiveMacro) // CHECK: {{^}}[[@LINE]]: advice: 'SHOW' is used in an #if branch
#define SHOW() printf("%zu", sizeof(struct InactiveMacro))
void show(void) {
#if 0
  SHOW();
#endif
}

struct InMacro { char a; double b; char c; };
WALK(InMacro) // CHECK: {{^}}[[@LINE]]: advice: this list of the fields of 'InMacro' is not written out
#define ORIGIN {1, 2.0, 3}
struct InMacro origin = ORIGIN;

#define FIELDS char a; double b;
struct FromMacro { FIELDS char c; };
WALK(FromMacro) // CHECK: {{^}}[[@LINE]]: advice: a macro or an #include declares fields
 

struct Sequenced { char a; double b; char c; };
WALK(Sequenced) // CHECK: {{^}}[[@LINE]]: advice: the order in which '{{.}}' and '{{.}}' are initialised here may matter
struct Sequenced roll(void) { struct Sequenced r = {rand(), rand(), rand()}; return r; }

struct SizeOdd { char a; double b; char c; };
WALK(SizeOdd) // CHECK: {{^}}[[@LINE]]: advice: the size of 'SizeOdd' is used in a calculation
int odd(void) { return sizeof(struct SizeOdd) % 3 == 0; }

struct SizeLeft { char a; double b; char c; };
WALK(SizeLeft) // CHECK: {{^}}[[@LINE]]: advice: the size of 'SizeLeft' is used in a calculation
int words(void) { int n = 0; for (size_t left = sizeof(struct SizeLeft); left; left -= 8) n++; return n; }

struct SizeDown { char a; double b; char c; };
WALK(SizeDown) // CHECK: {{^}}[[@LINE]]: advice: the size of 'SizeDown' is counted down
int bytes(void) { int n = 0; for (size_t left = sizeof(struct SizeDown); left--;) n++; return n; }

struct Coincident { char a; double b; char c; };
WALK(Coincident) // CHECK: {{^}}[[@LINE]]: advice: the address of 'Coincident::b' is compared with another
int first(struct Coincident *p) { return (void *)&p->b == (void *)p; }

// These two are right only under an assumption.
struct Pooled { char a; double b; char c; };
WALK(Pooled) // CHECK: {{^}}[[@LINE]]: assumed: {{.*}}'Pooled'
void *pool_alloc(size_t n) { static _Alignas(16) char pool[4096]; static size_t used; used += n; return used > sizeof pool ? NULL : pool + used - n; }
struct Pooled *pooled(void) { return pool_alloc(sizeof(struct Pooled)); }

struct Tagged { char a; double b; char c; };
WALK(Tagged) // CHECK: {{^}}[[@LINE]]: assumed: {{.*}}a union may turn a pointer to 'Tagged'
union Value { struct Tagged *record; char *text; };
// NOLINTEND(bugprone-*,clang-diagnostic-*)

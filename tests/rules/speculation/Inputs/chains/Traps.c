/* Each chain has its frequent case last, and one reason to stay as it is. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

int next(void), seen;
void act(int);
volatile int port;
static int noted(int x) { seen = x; return x % 7; }

int overlap(const char *s) {
  // CHECK: [[@LINE+1]]: advice: this test comes first, and may hold together with the one on line [[@LINE+2]]
  if (strstr(s, "ab")) return 1; // holds 1%
  if (*s == 'a') return 2; // holds 90%
  return 0;
}

int locale(unsigned char c) {
  // CHECK: [[@LINE+1]]: advice: this test comes first
  if (isalpha(c)) return 1; // holds 1%
  if (c == 0xE9) return 2; // holds 95%
  return 0;
}

int not_a_number(double d) {
  // CHECK: [[@LINE+1]]: advice: this test comes first
  if (!(d < 5) && d / 3 != 9) return 1; // holds 1% 1%
  if (!(d >= 5)) return 2; // holds 98%
  return 0;
}

int wraps(int x) {
  // CHECK: [[@LINE+1]]: advice: this test comes first
  if (isdigit((unsigned char)x)) return 1; // holds 1%
  if ((unsigned char)x == 7) return 1; // holds 1%
  if (isspace((unsigned char)x)) return 1; // holds 1%
  if (x == 256 + '5' || x == 256 + ' ') return 2; // holds 95%
  return 0;
}

int effects(int x) {
  // CHECK: [[@LINE+1]]: advice: this test calls 'next', whose code is not known here
  if (x == 1 && next()) return 1; // holds 2% 50%
  if (x == 2) return 2; // holds 95%
  act(0);
  // Where an effect is plain to see, the order is meant.
  if (noted(x) == 1 && x == 3) return 3; // holds 2% 50%
  if (x == 4) return 4; // holds 95%
  act(0);
  if (port % 3 == 1) return 5; // holds 1%
  if (port % 3 == 2) return 6; // holds 95%
  return 0;
}

// Guards are no news, and get no finding.
int guards(const int *p, int i, int n, const char *s) {
  int unset;
  if (n > 3)
    unset = i;
  act(p && *p == 1); // holds 99% 1%
  act(i % 5 < n && p[i] == 1); // holds 99% 1%
  act(n % 5 != 0 && i / n == 1); // holds 99% 1%
  act(n % 9 > 3 && unset == 1); // holds 99% 1%
  act(strlen(s) > 4 && s[4] == 'x'); // holds 99% 1%
  act(i % 5 < 2 && (n << i) == 1); // holds 99% 1%
  act(n % 5 != 0 && div(i, n).rem == 1); // holds 99% 1%
  return 0;
}

int guarded_arm(const char *s, int n) {
  // CHECK: [[@LINE+1]]: advice: this test may be safe only after those before it
  if (n % 7 == 0) return 1; // holds 1%
  if (*s == 'a' && n % 7 == 1) return 2; // holds 99% 99%
  return 0;
}

struct maybe { int has, value; };
void clear(struct maybe *m) { m->has = 0; }
int tagged(const struct maybe *m) {
  // CHECK: [[@LINE+1]]: assumed: {{.*}} assumes that 'value' is set and may be read whatever 'has' is
  return m->has % 2 && m->value == 3; // holds 90% 1%
}

struct variant { int kind; union { int number; double real; }; };
int member_of_union(struct variant v) {
  return v.kind % 2 && v.number == 3; // holds 90% 1%
}

// Without `else`, an arm may change what the next test sees.
void falls_through(int x) {
  if (x % 7 == 1) x++; // holds 1%
  if (x % 7 == 2) act(x); // holds 95%
}

void dangling(int x, int y) {
  // CHECK: [[@LINE+1]]: advice: this needs braces
  if (x % 7 == 1) act(1); // holds 1%
  else if (x % 7 == 2) // holds 95%
    if (y) act(2);
}

void directive(int x) {
  // CHECK: [[@LINE+1]]: advice: there is a directive among the tests
  if (x % 7 == 1) act(1); // holds 1%
#ifdef OTHER
  else if (x > 0) act(3);
#endif
  else if (x % 7 == 2) act(2); // holds 95%
}

#define TWICE(x) act(x); act(x)
void two_statements(int x) {
  // CHECK: [[@LINE+1]]: advice: a part of this is in a macro
  if (x % 7 == 1) act(1); // holds 1%
  else if (x % 7 == 2) TWICE(2); // holds 95%
}

double conversions(int x) {
  // CHECK: [[@LINE+1]]: advice: the values differ in type
  return x % 7 == 1 ? 0.5 : x % 7 == 2 ? -1 : 1U; // holds 1% 95%
}

// In the right order already.
int sorted(int x) {
  if (x % 7 == 1) return 1; // holds 95%
  if (x % 7 == 2) return 2; // holds 50%
  return 0;
}

/* Chains that may be reordered. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define IS(a, b) (strcmp(a, b) == 0)

static int is_sign(int c) { return c == '+' || c == '-'; }

// FIXED-LABEL: static int classes(
// FIXED-NEXT: if (isalpha(c)) return 4;
static int classes(unsigned char c) {
  if (c == '"') return 1; // holds 1%
  // CHECK: [[@LINE-1]]: proven: test the frequent cases first
  if (is_sign(c)) return 2; // holds 1%
  if (isspace(c)) return 3; // holds 1%
  if (isalpha(c)) return 4; // holds 90%
  return 0;
}

// FIXED-LABEL: static int keyword(
// FIXED-NEXT: if (s[0] == 'w' && IS(s, "while")) return 3;
// FIXED-NEXT: else if ((s[0] == 'i' && !strcmp(s, "if")) || (s[0] == '\'' && !strcmp("'", s))) return 1;
static int keyword(const char *s) {
  if (!strcmp(s, "if") || !strcmp("'", s)) return 1; // holds 1%
  else if (strncmp(s, "wha", 3) == 0) return 2; // holds 1%
  else if (IS(s, "while")) return 3; // holds 90%
  // CHECK: [[@LINE-3]]: proven: test the frequent cases first, and settle most
  return 0;
}

// FIXED-LABEL: static int misses(
// FIXED-NEXT: if (s[0] == 'a' && strcmp(s, "ab") == 0) return 1;
static int misses(const char *s) {
  if (strcmp(s, "ab") == 0) return 1; // holds 1%
  if (strcmp(s, "cd") == 0) return 2; // holds 1%
  // CHECK: [[@LINE-2]]: proven: settle most of these tests without a call
  return 0;
}

// FIXED-LABEL: static int ladder(
// FIXED-NEXT: if (x >= 30 && x < 40) return 4;
// FIXED-NEXT: if (x < 10) return 1;
static int ladder(int x) {
  if (x < 10) return 1; // holds 1%
  if (x < 20) return 2; // holds 1%
  if (x < 30) return 3; // holds 1%
  if (x < 40) return 4; // holds 95%
  // CHECK: [[@LINE-4]]: proven:
  return 0;
}

// FIXED-LABEL: static int real_ladder(
// FIXED-NEXT: if (!(x < 3) && !(x > 4)) return 4;
static int real_ladder(double x) {
  if (x < 1) return 1; // holds 1%
  if (x < 2) return 2; // holds 1%
  if (x < 3) return 3; // holds 1%
  if (!(x > 4)) return 4; // holds 95%
  // CHECK: [[@LINE-4]]: proven:
  return 0;
}

// FIXED-LABEL: static int digits(
// FIXED-NEXT: if (!(x < 40)) {
// FIXED-NEXT: return 5;
// FIXED: if (x < 30) { return 3; }
// FIXED-NEXT: return 4;
static int digits(float x) {
  if (x < 10) { return 1; } // holds 1%
  // CHECK: [[@LINE-1]]: proven:
  if (x < 20) { return 2; } // holds 1%
  if (x < 30) { return 3; } // holds 1%
  if (x < 40) { // holds 1%
    return 4;
  }
  return 5;
}

// FIXED-LABEL: static int lead_byte(
// FIXED-NEXT: return (c & 0x80) == 0 ? 1 :
static int lead_byte(unsigned char c) {
  return (c & 0xF8) == 0xF0 ? 4 : // holds 1%
         (c & 0xF0) == 0xE0 ? 3 : // holds 1%
         (c >> 5) == 6 ? 2 : // holds 1%
         (c & 0x80) == 0 ? 1 : // holds 95%
         0;
  // CHECK: [[@LINE-5]]: proven:
}

// The second byte is read only behind the first, wherever the test stands.
// FIXED-LABEL: static int pairs(
// FIXED-NEXT: if (s[0] == '/' && s[1] == '/') return 4;
static int pairs(const char *s) {
  if (*s == 0) return 1; // holds 1%
  if (s[0] == '/' && s[1] == '*') return 2; // holds 1%
  if (s[0] == '-') return 3; // holds 1%
  if (s[0] == '/' && s[1] == '/') return 4; // holds 95%
  // CHECK: [[@LINE-4]]: proven:
  return 0;
}

struct item { int active; double weights[16]; };

static double total(const struct item *it) {
  double sum = 0;
  for (int i = 0; i < 16; i++)
    sum += it->weights[i];
  return sum;
}

// FIXED-LABEL: static int costly_first(
// FIXED-NEXT: return it && it->active && total(it) > 1;
static int costly_first(const struct item *it) {
  return it && total(it) > 1 && it->active; // holds 99% 50% 10%
  // CHECK: [[@LINE-1]]: proven: test first what decides most cheaply
}

int main(void) {
  const char *words[] = {"", "if", "'", "wh", "what", "while", "ab", "cd", "/", "/*", "//", "-"};
  for (unsigned i = 0; i < sizeof words / sizeof *words; i++)
    printf("%d %d %d\n", keyword(words[i]), misses(words[i]), pairs(words[i]));
  for (int c = 0; c < 256; c++) {
    struct item it = {c & 1, {c & 2}};
    printf("%d %d %d %d %d %d\n", classes(c), digits(c), ladder(c), lead_byte(c),
           real_ladder(c ? c / 4.0 : __builtin_nan("")), costly_first(c & 4 ? &it : NULL));
  }
}

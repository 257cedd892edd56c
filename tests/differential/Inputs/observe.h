// What generated programs with structs use to show their state.
#pragma once

#include <ctype.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>
extern "C" {
#endif

extern const int order[8];

// These are in observe.c, which the tool is not shown.
void see(double value);
void see_bytes(const void *bytes, size_t count);
// Counts its calls.
long tick(void);
// Returns its argument.
int pick(int value);

#ifdef __cplusplus
}

// Shows the order in which objects are made, copied and destroyed.
struct Noisy {
  Noisy() : id(tick()) {}
  Noisy(const Noisy &other) : id(tick()) { see(other.id); }
  Noisy &operator=(const Noisy &other) {
    see(other.id);
    return *this;
  }
  ~Noisy() { see(-id); }
  long id;
};
#endif

#include "spin.h"

#ifndef NAME
#define NAME plugin_work
#endif

__attribute__((noinline)) void NAME(void) { spin(100); }

void run(void) { NAME(); }

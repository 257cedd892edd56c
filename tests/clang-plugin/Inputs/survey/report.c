#include "survey.h"

#include <stdio.h>

void report(long result) { printf("%ld\n", result); }

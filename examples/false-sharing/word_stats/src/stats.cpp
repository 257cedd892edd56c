#include "stats.h"

void Stats::add_word(unsigned length) {
  words++;
  letters += length;
}

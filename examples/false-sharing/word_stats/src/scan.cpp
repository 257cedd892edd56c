#include "stats.h"

void scan(const std::string &text, int passes, Stats &stats) {
  for (int pass = 0; pass < passes; pass++) {
    unsigned length = 0;
    // Hot loop
    for (const char c : text) {
      if (c != ' ') {
        length++;
        continue;
      }
      stats.add_word(length);
      length = 0;
    }
  }
}

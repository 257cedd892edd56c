#pragma once

#include <atomic>
#include <string>

struct Stats {
  std::atomic<unsigned> words{0};
  std::atomic<unsigned> letters{0};

  void add_word(unsigned length);
};

// Counts the words of the text, `passes` times over.
void scan(const std::string &text, int passes, Stats &stats);

#include "stats.h"

#include <cstdio>
#include <future>
#include <memory>

int main() {
  std::string text;
  for (int i = 0; i < 1000; i++)
    text += "a to the ";

  const auto stats = std::make_unique<Stats[]>(2);
  auto other = std::async(std::launch::async, scan, std::cref(text), 4000,
                          std::ref(stats[1]));
  scan(text, 4000, stats[0]);
  other.get();
  printf("%u words, %u letters\n", stats[0].words + stats[1].words,
         stats[0].letters + stats[1].letters);
}

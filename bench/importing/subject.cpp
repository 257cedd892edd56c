// Spends about a second in many functions, in libraries and in the kernel.
#include <algorithm>
#include <map>
#include <random>
#include <regex>
#include <string>
#include <vector>

int main(int Arguments, char **) {
  std::mt19937 Dice(Arguments);
  const std::regex Pattern("(1|2)+[3-7]*9");
  size_t Found = 0;
  for (int Round = 0; Round < 8; ++Round) {
    std::vector<std::string> Words(50'000);
    std::map<std::string, int> Counts;
    for (std::string &Word : Words)
      ++Counts[Word = std::to_string(Dice())];
    std::sort(Words.begin(), Words.end());
    for (const std::string &Word : Words)
      Found += std::regex_search(Word, Pattern);
  }
  return Found == 0;
}

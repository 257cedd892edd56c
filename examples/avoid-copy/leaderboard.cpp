// Ranks players after each round of a tournament.
#include "../support.h"

#include <algorithm>
#include <string>
#include <vector>

namespace {

struct Player {
  std::string name;
  std::vector<int> history;
  int points;
};

} // namespace

int main(int argc, char **argv) {
  std::vector<Player> players(4000);
  for (size_t i = 0; i < players.size(); ++i)
    players[i] = {"a player with the number " + std::to_string(i),
                  std::vector<int>(12, noise(i, 0)), 0};

  uint64_t sum = 0;
  for (long round = rounds_to_run(argc, argv, 80); round > 0; --round) {
    for (size_t i = 0; i < players.size(); ++i)
      players[i].points += noise(i, size_t(round));
    // Hot loop
    std::sort(players.begin(), players.end(), [](Player a, Player b) {
      return a.points != b.points ? a.points > b.points : a.name < b.name;
    });
    sum = checksum(sum, players[0].name.data(), players[0].name.size());
  }
  print_checksum(sum);
}

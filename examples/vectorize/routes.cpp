// The shortest travel times between all pairs of stations, by Floyd and
// Warshall.
#include "../support.h"

#include <algorithm>
#include <vector>

class Timetable {
public:
  explicit Timetable(int Count) : Minutes(Count, std::vector<int>(Count)) {
    for (int From = 0; From < Count; ++From)
      for (int To = 0; To < Count; ++To)
        Minutes[From][To] = From == To ? 0 : 5 + noise(From, To) * 9;
  }

  void connect() {
    const size_t Count = Minutes.size();
    for (size_t Via = 0; Via < Count; ++Via)
      for (size_t From = 0; From < Count; ++From)
        // Hot loop
        for (size_t To = 0; To < Count; ++To)
          Minutes[From][To] = std::min(Minutes[From][To],
                                       Minutes[From][Via] + Minutes[Via][To]);
  }

  std::vector<std::vector<int>> Minutes;
};

int main(int Argc, char **Argv) {
  uint64_t Sum = 0;
  for (long Round = rounds_to_run(Argc, Argv, 6); Round > 0; --Round) {
    Timetable Network(440 + int(Round % 8));
    Network.connect();
    for (const std::vector<int> &Row : Network.Minutes)
      Sum = checksum(Sum, Row.data(), Row.size() * sizeof(int));
  }
  print_checksum(Sum);
}

// Counts the readings that lie outside a band, with an algorithm and a lambda.
#include "../support.h"

#include <algorithm>
#include <cstdint>
#include <vector>

struct Band {
  int32_t Low, High;
};

int main(int Argc, char **Argv) {
  std::vector<int32_t> Readings(50000 + Argc);
  for (size_t I = 0; I < Readings.size(); ++I)
    Readings[I] = int32_t(scatter(I) % 10000);
  uint64_t Sum = 0;
  for (long Round = 0; Round < rounds_to_run(Argc, Argv, 16000); ++Round) {
    const Band Normal{int32_t(Round % 999), int32_t(9000 + Round % 777)};
    const auto IsAlarming = [Normal](int32_t Value) {
      return (Value < Normal.Low) | (Value > Normal.High);
    };
    // Hot loop
    const long Alarms =
        std::count_if(Readings.begin(), Readings.end(), IsAlarming);
    Sum = checksum(Sum, &Alarms, sizeof Alarms);
  }
  print_checksum(Sum);
}

// Counts readings by class. A helper with early returns tells the class.
#include "../support.h"

#include <array>
#include <vector>

enum class Air { Good, Fair, Moderate, Poor, Hazardous };

static Air classOf(float particles) {
  // Hot loop: its caller's.
  if (particles < 10.0F)
    return Air::Good;
  if (particles < 25.0F)
    return Air::Fair;
  if (particles < 35.5F)
    return Air::Moderate;
  if (particles < 50.0F)
    return Air::Poor;
  return Air::Hazardous;
}

int main(int argc, char **argv) {
  std::vector<float> readings(300000);
  for (size_t i = 0; i < readings.size(); ++i)
    readings[i] = float(noise(i, i * i)) / 4;
  std::array<long, 5> hours{};
  for (long round = 0; round < rounds_to_run(argc, argv, 200); ++round) {
    const float correction = float(round % 8) / 4;
    for (const float reading : readings)
      ++hours[size_t(classOf(reading + correction))];
  }
  print_checksum(checksum(0, hours.data(), sizeof hours));
}

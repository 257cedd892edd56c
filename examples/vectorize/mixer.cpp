// Mixes audio tracks into a bus, each in the way and at the level that it asks
// for.
#include "../support.h"

#include <algorithm>
#include <cmath>
#include <vector>

enum class Blend { Add, Duck, Loudest };

struct Track {
  std::vector<float> Samples;
  Blend Mode;
  float Decibels;
};

class Bus {
public:
  explicit Bus(size_t Length) : Samples(Length) {}

  __attribute__((noinline)) void mix(const Track &From) {
    // Hot loop
    for (size_t I = 0; I < Samples.size(); ++I) {
      const float Scaled = From.Samples[I] * std::pow(1.122F, From.Decibels);
      switch (From.Mode) {
      case Blend::Add:
        Samples[I] += Scaled;
        break;
      case Blend::Duck:
        Samples[I] = Samples[I] * 0.5F - Scaled;
        break;
      case Blend::Loudest:
        Samples[I] = std::max(Samples[I], Scaled);
        break;
      }
    }
  }

  std::vector<float> Samples;
};

int main(int Argc, char **Argv) {
  const size_t Length = 2048 + Argc;
  std::vector<Track> Tracks;
  for (int T = 0; T < 6; ++T) {
    Tracks.push_back(
        {std::vector<float>(Length), Blend(T % 3), -1.5F * float(T)});
    for (size_t I = 0; I < Length; ++I)
      Tracks.back().Samples[I] = float(noise(T, I) - 128) / 128;
  }
  Bus Master(Length);
  for (long Block = rounds_to_run(Argc, Argv, 8000); Block > 0; --Block)
    for (const Track &Each : Tracks)
      Master.mix(Each);
  print_checksum(checksum(0, Master.Samples.data(), Length * sizeof(float)));
}

// A game's light map: each lamp brightens the part of its square on the map.
#include "../support.h"

#include <algorithm>
#include <vector>

#ifdef SMALL
const int MapSize = 56, LampCount = 150000;
#else
const int MapSize = 3000, LampCount = 24;
#endif

struct Lamp {
  int X, Y, Reach;
  float Power;
};

class LightMap {
public:
  LightMap(int InWidth, int InHeight)
      : Width(InWidth), Height(InHeight), Texels(InWidth * InHeight) {}

  void AddLamp(const Lamp &L) {
    // Hot nest
    for (int X = std::max(0, L.X - L.Reach); X < std::min(Width, L.X + L.Reach);
         ++X) {
      for (int Y = std::max(0, L.Y - L.Reach);
           Y < std::min(Height, L.Y + L.Reach); ++Y) {
        const int DX = X - L.X, DY = Y - L.Y;
        At(X, Y) += L.Power / static_cast<float>(1 + DX * DX + DY * DY);
      }
    }
  }

  uint64_t GetChecksum() const {
    return checksum(0, Texels.data(), Texels.size() * sizeof(float));
  }

private:
  float &At(int X, int Y) { return Texels[Y * Width + X]; }

  int Width, Height;
  std::vector<float> Texels;
};

int main(int argc, char **argv) {
  LightMap Map(MapSize, MapSize);
  const long Count = rounds_to_run(argc, argv, LampCount);
  for (long Index = 0; Index < Count; ++Index) {
    const int X = noise(Index, 1) * MapSize / 256;
    const int Y = noise(Index, 2) * MapSize / 256;
    Map.AddLamp({X, Y, MapSize / 2, static_cast<float>(noise(Index, 3))});
  }
  print_checksum(Map.GetChecksum());
  return 0;
}

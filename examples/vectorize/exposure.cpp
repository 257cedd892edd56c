// Brightens a grey image by a gain and an offset that the filter keeps as
// members.
#include "../support.h"

#include <algorithm>
#include <cstdint>
#include <vector>

class Image {
public:
  Image(int Width, int Height)
      : Columns(Width), Rows(Height), Pixels(size_t(Width) * Height) {}

  int width() const { return Columns; }
  int height() const { return Rows; }
  uint8_t &at(int X, int Y) { return Pixels[Y * Columns + X]; }
  const uint8_t &at(int X, int Y) const { return Pixels[Y * Columns + X]; }
  uint64_t hash(uint64_t Sum) const {
    return checksum(Sum, Pixels.data(), Pixels.size());
  }

private:
  int Columns, Rows;
  std::vector<uint8_t> Pixels;
};

class Filter {
public:
  virtual ~Filter() = default;
  virtual void apply(const Image &In, Image &Out) const = 0;
};

class Exposure : public Filter {
public:
  Exposure(int Sixteenths, int Lift) : Gain(Sixteenths), Offset(Lift) {}

  __attribute__((noinline)) void apply(const Image &In,
                                       Image &Out) const override {
    for (int Y = 0; Y < In.height(); ++Y)
      // Hot loop
      for (int X = 0; X < In.width(); ++X)
        Out.at(X, Y) = std::min((In.at(X, Y) * Gain >> 4) + Offset, 255);
  }

private:
  int Gain, Offset;
};

int main(int Argc, char **Argv) {
  Image Photo(640 + Argc, 360), Result(640 + Argc, 360);
  for (int Y = 0; Y < Photo.height(); ++Y)
    for (int X = 0; X < Photo.width(); ++X)
      Photo.at(X, Y) = noise(Y, X);
  uint64_t Sum = 0;
  for (long Round = 0; Round < rounds_to_run(Argc, Argv, 1000); ++Round) {
    Exposure(int(12 + Round % 16), int(Round % 7)).apply(Photo, Result);
    if (Round % 100 == 0)
      Sum = Result.hash(Sum);
  }
  print_checksum(Sum);
}

// Views, owners, threads and templates. Each type is converted on its own.
// NOLINTBEGIN
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <thread>
#include <vector>

namespace {

struct Vec3 {
  float X, Y, Z;
  Vec3 &operator+=(const Vec3 &Other) {
    X += Other.X, Y += Other.Y, Z += Other.Z;
    return *this;
  }
  Vec3 operator*(float By) const { return {X * By, Y * By, Z * By}; }
};

struct alignas(64) Atom {
  Vec3 Place, Speed;
  std::uint8_t Life;
  struct {
    int Row, Column;
  } Cell;
  std::unique_ptr<int> Note;
};

void drift(std::span<Atom> Atoms, float Time) {
  // CHECK: [[#@LINE+2]]: proven
  // hot
  for (auto &Each : Atoms)
    Each.Place += Each.Speed * Time;
}

float reach(std::span<const Atom> Atoms) {
  float Sum = 0;
  for (const auto &[Place, Speed, Life, Cell, Note] : Atoms)
    Sum += Place.X + static_cast<float>(Life + Cell.Row) + (Note ? 1.0F : 0.0F);
  return Sum + Atoms.back().Speed.Y;
}

void age(Atom *First, Atom *Last) {
  while (First != Last)
    First++->Life++;
}

void atoms() {
  std::vector<Atom> Atoms(20);
  int Next = 0;
  std::generate(Atoms.begin(), Atoms.end(), [&] {
    const auto Value = static_cast<float>(++Next * 7 % 23);
    return Atom{{}, {Value, 1, 2}, 3, {Next, 0}, std::make_unique<int>(Next)};
  });
  std::ranges::sort(Atoms, {}, [](const Atom &A) { return A.Speed.X; });
  std::erase_if(Atoms, [](const Atom &A) { return *A.Note == 4; });
  drift(Atoms, 0.5F);
  drift(std::span(Atoms).subspan(2, 5), 2);
  std::thread Worker(age, Atoms.data(), Atoms.data() + 6);
  Worker.join();
  std::printf("%g %d\n", reach(Atoms), *Atoms[0].Note);
}

template <class Real> struct Tick {
  Real Price, Volume;
  long Time, Venue;
};

class Tape {
public:
  explicit Tape(std::size_t Size)
      : Ticks(std::make_unique<Tick<double>[]>(Size)), Size(Size) {}
  Tick<double> &operator[](std::size_t I) { return Ticks[I]; }

  double turnover() const {
    double Sum = 0;
    // CHECK: [[#@LINE+2]]: proven
    // hot
    for (std::size_t I = 0; I < Size; ++I) {
      const auto Each = Ticks[I];
      Sum += Each.Price * Each.Volume;
    }
    return Sum;
  }

private:
  std::unique_ptr<Tick<double>[]> Ticks;
  std::size_t Size;
};

void ticks() {
  Tape Day(9);
  Day[2] = {3, 4, 5, 6};
  Day[3] = Day[2];
  Day[3].Price++;
  std::printf("%g\n", Day.turnover());
}

class Image {
public:
  struct Pixel {
    std::uint8_t Red, Green, Blue;
    double Depth;
    bool operator<(const Pixel &Other) const { return Depth < Other.Depth; }
  };

  Image() : Rows(3, std::vector<Pixel>(5, Pixel{1, 2, 3, 4})) {}

  void brighten(std::vector<Pixel> &Row) {
    // CHECK: [[#@LINE+2]]: proven
    // hot
    for (std::size_t X = 0; X < Row.size(); ++X)
      Row[X].Red = static_cast<std::uint8_t>(Row[X].Red + Row[X].Green * X);
  }

  std::vector<std::vector<Pixel>> Rows;
};

void pixels() {
  Image Small;
  for (auto &Row : Small.Rows)
    Small.brighten(Row);
  Small.Rows[1][0].Depth = 9;
  std::sort(Small.Rows[1].begin(), Small.Rows[1].end());
  const auto Bright = std::count_if(Small.Rows[1].begin(), Small.Rows[1].end(),
                                    [](auto &P) { return P.Red > 4; });
  std::printf("%d %td %d\n", Small.Rows[1][4].Red, Bright,
              Small.Rows[0][0] < Small.Rows[1][4]);
}

} // namespace

int main() {
  atoms();
  ticks();
  pixels();
}
// NOLINTEND

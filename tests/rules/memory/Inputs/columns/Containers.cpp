// What C++ does with arrays of structs. Each type is converted on its own.
// NOLINTBEGIN
#include <algorithm>
#include <array>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

namespace shop {

struct Item {
  enum class State { New, Sold };
  double Price = 1;
  int Size = 0, size = 0;
  bool IsFragile = false;
  State Stage = State::New;
  char Code[4] = "abc";
  std::string Name;
};

using Items = std::vector<Item>;

} // namespace shop

namespace {

void show(const shop::Item &It) {
  std::printf("%g %d %d %s %s\n", It.Price, It.Size, It.IsFragile, It.Code,
              It.Name.c_str());
}

/// Both may be the same element.
void merge(shop::Item &Into, const shop::Item &From) {
  Into.Size += From.Size;
  Into.Price += From.Size;
}

shop::Item &cheapest(shop::Items &All) {
  return *std::min_element(
      All.begin(), All.end(),
      [](const auto &A, const auto &B) { return A.Price < B.Price; });
}

shop::Item make(int Number) {
  shop::Item New;
  New.Price = Number * 7 % 13;
  New.Size = Number;
  New.IsFragile = Number % 2;
  New.Name = "a name that is too long to be inline " + std::to_string(Number);
  return New;
}

void items() {
  shop::Items All(2), Other;
  All.reserve(100);
  for (int I = 0; I < 30; ++I)
    All.push_back(make(I));
  double Sum = 0;
  // CHECK: [[#@LINE+2]]: proven
  // hot
  for (const auto &It : All)
    Sum += It.IsFragile ? It.Price : 0;

  // These references outlive changes to their container.
  shop::Item &Fifth = All[5];
  All.push_back(All[3]);
  All.erase(All.begin() + 1);
  All.swap(Other);
  show(Fifth);
  All = std::move(Other);
  merge(Fifth, All[5]);
  merge(All.front(), make(3));

  std::size_t Next = 2;
  const auto Step = [&] { return static_cast<int>(++Next); };
  All[Next] = make(Step() + 40);
  All[7] = std::move(All.back());
  All.pop_back();
  std::swap(All[8], All[9]);
  All.emplace_back().Name = "last";
  All.resize(All.size() + 1);
  auto Copy = All.at(4);
  Copy.Size = -1;
  All.insert(All.begin() + 2, Copy);
  std::stable_sort(All.begin(), All.end(),
                   [](const shop::Item &A, const shop::Item &B) {
                     return A.Price > B.Price;
                   });
  All.erase(std::remove_if(All.begin(), All.end(),
                           [](const shop::Item &It) { return It.Size == 11; }),
            All.end());
  std::sort(
      All.begin() + 1, All.begin() + 20,
      [](const shop::Item &A, const shop::Item &B) { return A.Name < B.Name; });
  for (auto It = All.begin(); It != All.end();)
    It = It->Size % 5 == 4 ? All.erase(It) : It + 1;
  cheapest(All).Price = 99;
  for (shop::Item Each : All)
    Each.Name.clear();
  for (shop::Items::size_type I = 0; I < All.size(); ++I)
    show(All[I]);
  std::printf("%g %zu\n", Sum, All.capacity());
}

/// Private fields, a constructor that counts, and member functions.
class Boid {
public:
  static constexpr float Pull = 0.5F;
  explicit Boid(float Start) : X(Start), Serial(++Made) { stop(); }

  // Forgets its speed.
  void stop() { Speed = 0; }
  float x() const { return X; }
  int serial() const { return Serial; }
  void move(float Time);

  void flock(const std::vector<Boid> &Others) {
    for (const Boid &Other : Others)
      if (&Other != this)
        Speed += Pull * distance(Other);
  }

private:
  float distance(const Boid &Other) const { return Other.x() - X; }

  static inline int Made = 0;
  float X, Speed;
  int Serial;
  double Unused[4];
};

void Boid::move(float Time) { X += Speed * Time; }

void boids() {
  std::vector<Boid> Flock;
  for (int I = 0; I < 5; ++I)
    Flock.emplace_back(static_cast<float>(I * I));
  for (Boid &Each : Flock)
    Each.flock(Flock);
  // CHECK: [[#@LINE+2]]: proven
  // hot
  for (Boid &Each : Flock)
    Each.move(0.25F);
  Flock[1].stop();
  Boid Lone = Flock[2];
  Lone.move(1);
  std::printf("%g %g %d\n", Flock[1].x(), Lone.x(), Boid(0).serial());
}

/// new[], fixed arrays and a hot algorithm.
struct Ray {
  float Length, Weight;
  int Depth, Pixel, Seed, Spare;
};

template <class Range> int deepest(const Range &Rays) {
  int Most = 0;
  for (const auto &Each : Rays)
    Most = std::max(Most, Each.Depth);
  return Most;
}

struct Frame {
  explicit Frame(int Count) : Rays(new Ray[Count]()), Count(Count) {}
  ~Frame() { delete[] Rays; }
  Ray *Rays = nullptr;
  int Count;
};

void rays() {
  Frame Image(12);
  std::array<Ray, 6> Few{};
  Ray Fixed[4] = {};
  for (Ray *At = Image.Rays; At != Image.Rays + Image.Count; ++At)
    At->Length = static_cast<float>(At - Image.Rays);
  Few.fill({1, 2, 3, 4, 5, 6});
  std::copy(Few.begin(), Few.begin() + 3, Image.Rays + 2);
  std::copy(Image.Rays, Image.Rays + 4, Fixed);
  // CHECK: [[#@LINE+2]]: proven
  // hot
  const float Sum = std::accumulate(
      Image.Rays, Image.Rays + Image.Count, 0.0F,
      [](float Total, Ray Each) { return Total + Each.Length * Each.Weight; });
  std::printf("%g %d %d\n", Sum, deepest(Few), deepest(Fixed));
}

/// A copy must stay one where the element changes behind its back.
struct Tally {
  long Count;
  void add() { ++Count; }
};
struct Cursor {
  long &Count;
  void add() const { ++Count; }
};
struct Score {
  Tally Wins;
  long Losses, Draws, Byes;
};

template <class T> void draw(std::vector<T> &Scores) {
  for (auto It = Scores.rbegin(); It != Scores.rend(); ++It)
    It->Draws += It - Scores.rbegin();
}

void scores() {
  std::vector<Score> Scores;
  Scores = {{{1}, 2, 3, 4}, {{5}, 6, 7, 8}};
  const Cursor Last{Scores[1].Losses};
  long Sum = 0;
  // CHECK: [[#@LINE+2]]: proven
  // hot
  for (auto Each : Scores) {
    Scores[0].Wins.add();
    Sum = Sum * 10 + Each.Wins.Count;
  }
  for (auto Each : Scores) {
    Last.add();
    Sum = Sum * 10 + Each.Losses;
  }
  draw(Scores);
  std::printf("%ld %ld\n", Sum, Scores[0].Draws);
}

} // namespace

int main() {
  items();
  boids();
  rays();
  scores();
}
// NOLINTEND

#include "tests/profiler/merge/RandomProfile.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace tma {
namespace {

constexpr uint32_t Names = 3, Addresses = 6;

class Generator {
public:
  explicit Generator(std::mt19937 &Random) : Random(Random) {
    std::iota(Order.begin(), Order.end(), 0);
    std::ranges::shuffle(Order, Random);
  }

  Profile make() {
    P.Modules.resize(Names);
    P.Functions.resize(Names);
    P.Files.resize(Names);
    P.Units.resize(Names);
    for (const auto [Name, Index] : llvm::enumerate(Order)) {
      const std::string Word = std::to_string(Name);
      P.Functions[Index] = "f" + Word;
      P.Files[Index] = {"/src/" + Word, maybe(1 + below(5) / 4), below(4) == 0};
      P.Units[Index] = {Index, "/build", "cc " + Word};
      P.Modules[Index] = module(Name);
    }
    for (uint32_t Node = 0; Node < 12; ++Node)
      P.Stacks.push_back({code(),
                          Node && flip() ? uint32_t(below(Node)) : NoIndex,
                          below(50)});
    addRun();
    addCounts();
    addSharing();
    P.Fetched = {count(), count(), below(3), count(), count()};
    return std::move(P);
  }

private:
  uint64_t below(uint64_t Limit) { return Random() % Limit; }
  bool flip() { return below(2); }
  uint64_t count() { return below(4) ? below(1000) : 0; }
  double share() { return double(below(1000)) / 999; }
  Basis basis() { return Basis(below(4)); }
  template <typename T> std::optional<T> maybe(T Value) {
    return below(4) ? std::optional(Value) : std::nullopt;
  }
  template <typename Make> auto some(uint64_t Most, Make One) {
    std::vector<decltype(One())> All(below(Most + 1));
    std::ranges::generate(All, One);
    return All;
  }
  CodeAddress code() { return {Order[below(Names)], below(Addresses)}; }
  std::vector<CodeAddress> stack() {
    return some(2, [&] { return code(); });
  }

  std::vector<AccessPattern> patterns() {
    return some(1, [&] {
      return AccessPattern{AccessPattern::Shape(2 + below(2)),
                           true,
                           flip(),
                           int64_t(count()),
                           8,
                           below(3),
                           count()};
    });
  }
  std::optional<Misses> misses() {
    return maybe(
        Misses{share(), maybe(share()), maybe(share() * 99), count(), basis()});
  }

  Instruction instruction(uint32_t Name, uint32_t Address, bool IsStripped) {
    const uint32_t Index = Order[Name];
    Instruction I{.Frames = {{Index, Index, 1 + Address / 2, 3}},
                  .Unit = Index,
                  .Loop = Address % 2,
                  .Samples = count(),
                  .Traced = count(),
                  .Accesses = patterns(),
                  .CalleeAccesses = patterns(),
                  .Time = {{Bucket(below(BucketCount)), share() * 50}},
                  .Does = {share(), share(), share()},
                  .L3Misses = misses(),
                  .Mispredicts = misses(),
                  .Taken = count()};
    if (IsStripped) {
      I.Frames = {{}};
      I.Unit = NoIndex;
    }
    if (Address == 0 && flip()) {
      I.Leaves = Exit::Conditional;
      I.Ways = {{{Index, 1}, count()}, {{Index, 1}, count()}};
      I.JumpsIfEqual = true;
    } else if (Address == 1 && flip()) {
      I.Leaves = Exit::IndirectCall;
      I.Ways = {{code(), below(3)}};
    }
    return I;
  }

  Module module(uint32_t Name) {
    const bool IsLibrary = Name == 2, IsStripped = IsLibrary && flip();
    constexpr InstructionMix Mix{20, 2, 256, 3, 4, 5, 1, 2, 1, 1, 1, 2};
    Module M{.Path = IsLibrary ? "/usr/lib/libc.so"
                               : "/host" + std::to_string(below(2)) + "/app" +
                                     std::to_string(Name),
             .BuildId = Name ? std::to_string(Name + IsLibrary * below(2)) : "",
             .HasDebugInfo = !IsStripped,
             .Loops = {{1, NoIndex, count(), count(), 5},
                       {2, 0, count(), count(), 3, Mix}},
             .CodeHash = Name ? 0U : 77U};
    for (uint32_t Address = 0; Address < Addresses; ++Address) {
      if (!IsLibrary || flip())
        M.Instructions[Address] = instruction(Name, Address, IsStripped);
      M.Flow[{below(3), below(3), below(2)}] = {count(), count()};
    }
    return M;
  }

  void addRun() {
    const auto Entries = [&] {
      return some(2, [&] {
        return KernelEntry{KernelEntry::Cause(below(2)),
                           "read",
                           below(8) ? "/a" : "/b",
                           {{Order[below(2)], below(Addresses)}, code()},
                           share(),
                           count()};
      });
    };
    P.Recorded = {
        {"./app", std::to_string(count())},
        "/run",
        share(),
        share(),
        share(),
        int(below(2) * count()),
        count(),
        count(),
        count(),
        count(),
        {std::to_string(count()) + (flip() ? " were lost." : " were late.")},
        {share(), maybe(share()), Entries(), Entries(), Entries(), Entries(),
         count(), count(), count(), count(), count(),
         maybe(Throttling{share(), count(), count(), share()})},
        uint32_t(count()),
        count()};
    P.Recorded.Cpus = 1 + share();
    P.Host = {.Cpu = flip()   ? "A"
                     : flip() ? "B"
                              : "",
              .L2Bytes = count(),
              .Limits = maybe(MachineLimits{.Width = share(), .Rough = flip()}),
              .Transparent = HugePages::Always,
              .VectorBits = flip() ? 256U : 512U};
  }

  void addCounts() {
    P.Events = {{"cpu-clock", count(), EventRole::Time}};
    if (flip())
      P.Events.push_back({flip() ? "misses" : "a",
                          count(),
                          EventRole::L3Miss,
                          true,
                          count(),
                          count(),
                          count(),
                          count(),
                          {{code(), count()}}});
    for (const char *Name : {"big", "little"})
      if (flip())
        P.Counted.Cores.push_back(
            {Name,
             share(),
             share(),
             {{Bucket::Retiring, {share(), basis()}},
              {Bucket(1 + below(2)), {share(), basis()}}},
             {{"cycles", share()}, {flip() ? "a" : "b", share()}},
             {{"cycles", {{code(), {share(), count()}}}}},
             {{"smt", share()}}});
    P.Counted.Requested = {{flip() ? "a" : "b", share()}};
  }

  void addSharing() {
    const auto Use = [&] {
      const uint64_t Accesses = 1 + below(9);
      return LineUse{
          {Order[0], below(2)}, below(8) ? std::vector<CodeAddress>() : stack(),
          uint32_t(count()),    count(),
          1 + count(),          Accesses,
          flip() ? Accesses : 0};
    };
    P.Shared.Lines = some(3, [&] {
      return SharedLine{uint32_t(count()), {Use(), Use(), Use()}, some(1, [] {
                          return LineVariable{"hits", -8, 16};
                        })};
    });
    P.Shared.Contenders[{Order[0], below(2)}] = {share(), share()};
  }

  std::mt19937 &Random;
  /// Where each of the program's names is in this profile's tables.
  std::array<uint32_t, Names> Order;
  Profile P;
};

} // namespace

Profile randomProfile(std::mt19937 &Random) { return Generator(Random).make(); }

} // namespace tma

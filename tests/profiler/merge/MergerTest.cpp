#include "profiler/merge/Merger.h"

#include "profiler/profile/Validity.h"
#include "profiler/profile/Wire.h"
#include "tests/profiler/merge/RandomProfile.h"

#include "llvm/ADT/STLExtras.h"

#include <gmock/gmock.h>
#include <set>

using testing::HasSubstr;

namespace tma {
namespace {

/// A scalar of a profile, named by the field numbers that lead to it.
struct Leaf {
  std::string Path;
  std::string Exact;
  double Real = 0;
  bool IsSet = false;
};

/// With \p Schema, it visits one default element of each container.
template <bool Schema = false, typename T>
void flatten(const T &Value, const std::string &Path, std::vector<Leaf> &Out) {
  if constexpr (std::is_same_v<T, double>) {
    Out.push_back({Path, "", Value, Value != 0});
  } else if constexpr (wire::Scalar<T>) {
    Out.push_back({Path, std::to_string(uint64_t(Value)), 0, Value != T{}});
  } else if constexpr (std::is_same_v<T, std::string>) {
    Out.push_back({Path, Value, 0, !Value.empty()});
  } else if constexpr (Schema && requires { typename T::value_type; }) {
    flatten<Schema>(typename T::value_type{}, Path, Out);
  } else if constexpr (std::ranges::range<T>) {
    for (const auto &Element : Value)
      flatten(Element, Path, Out);
  } else if constexpr (requires { Value.has_value(); }) {
    if (Value)
      flatten(*Value, Path, Out);
  } else {
    wire::Schema<T>::fields(Value, [&](int Number, const auto &Member) {
      flatten<Schema>(Member, Path + "." + std::to_string(Number), Out);
    });
  }
}

std::vector<Leaf> leavesOf(const Profile &P) {
  std::vector<Leaf> Leaves;
  flatten(P, "", Leaves);
  return Leaves;
}

testing::AssertionResult areSame(const Profile &A, const Profile &B) {
  const std::vector<Leaf> Left = leavesOf(A), Right = leavesOf(B);
  for (const auto &[X, Y] : llvm::zip(Left, Right))
    if (X.Path != Y.Path || X.Exact != Y.Exact ||
        std::abs(X.Real - Y.Real) > 1e-12 * std::abs(X.Real))
      return testing::AssertionFailure()
             << X.Path << " = " << X.Exact << " " << X.Real << ", but "
             << Y.Path << " = " << Y.Exact << " " << Y.Real;
  return testing::AssertionResult(Left.size() == Right.size());
}

struct Part {
  Profile Recorded;
  uint64_t Weight = 1;
};

Profile sum(llvm::ArrayRef<Part> Parts) {
  Merger M;
  for (const Part &P : Parts)
    EXPECT_EQ(toString(M.add(P.Recorded, P.Weight)), "");
  return M.finish();
}

std::vector<Part> randomParts(unsigned Seed) {
  std::mt19937 Random(Seed);
  std::vector<Part> Parts(3 + Seed % 3);
  for (Part &P : Parts)
    P = {randomProfile(Random), 1 + Random() % 3};
  return Parts;
}

TEST(Merger, IsAssociative) {
  for (unsigned Seed = 0; Seed < 60; ++Seed) {
    const std::vector<Part> Owner = randomParts(Seed);
    const llvm::ArrayRef<Part> Parts = Owner;
    const Profile Whole = sum(Parts);
    ASSERT_TRUE(isValid(Whole)) << Seed;
    for (size_t Cut = 1; Cut < Parts.size(); ++Cut)
      ASSERT_TRUE(areSame(Whole, sum({{sum(Parts.take_front(Cut))},
                                      {sum(Parts.drop_front(Cut))}})))
          << "seed " << Seed << ", cut at " << Cut;
  }
}

TEST(Merger, WeightsMultiplyThroughSums) {
  for (unsigned Seed = 0; Seed < 20; ++Seed) {
    std::vector<Part> Parts = randomParts(Seed);
    const Profile Once = sum(Parts);
    uint64_t Samples = 0;
    for (Part &P : Parts)
      Samples += P.Recorded.totalSamples() * (P.Weight *= 7);
    ASSERT_TRUE(areSame(sum(Parts), sum({{Once, 7}}))) << Seed;
    EXPECT_EQ(sum(Parts).totalSamples(), Samples);
  }
}

// If this fails for a new field, teach it to the merger and to randomProfile().
TEST(Merger, KeepsEveryField) {
  std::vector<Leaf> All;
  flatten</*Schema=*/true>(Profile(), "", All);
  std::set<std::string> Missing;
  for (const Leaf &L : All)
    Missing.insert(L.Path);
  for (unsigned Seed = 0; Seed < 20; ++Seed)
    for (const Leaf &L : leavesOf(sum(randomParts(Seed))))
      if (L.IsSet)
        Missing.erase(L.Path);
  EXPECT_THAT(Missing, testing::IsEmpty());
}

Profile runOf(Instruction Code, std::string BuildId = "aa") {
  Profile P;
  P.Stacks = {{{0, 16}, NoIndex, Code.Samples}};
  P.Modules = {{"/app", std::move(BuildId), true, {{16, std::move(Code)}}}};
  return P;
}

TEST(Merger, RatesCountTheRunsWithoutMisses) {
  const Profile Sum =
      sum({{runOf({.Traced = 100, .Mispredicts = Misses{1, 0.5}})},
           {runOf({.Traced = 100}), 4}});
  EXPECT_NEAR(*Sum.instructionAt({0, 16})->Mispredicts->Rate, 0.1, 1e-6);
}

TEST(Merger, SharesOfMissesFollowWhatTheyCost) {
  Profile Few =
      runOf({.Time = {{Bucket::DramBound, 10}}, .L3Misses = Misses{1}});
  Profile Many = runOf({});
  Many.Modules[0].Instructions[32] = {.Time = {{Bucket::DramBound, 90}},
                                      .L3Misses = Misses{1}};
  EXPECT_NEAR(sum({{Few}, {Many}}).instructionAt({0, 16})->L3Misses->Share, 0.1,
              1e-6);
}

TEST(Merger, TheUsualPatternOutvotesABusierRun) {
  using enum AccessPattern::Shape;
  const Profile Usual = runOf({.Traced = 40, .Accesses = {{Sequential}}});
  const Profile Odd = runOf({.Traced = 100, .Accesses = {{Strided}}});
  const auto KindIn = [](const Profile &P) {
    return P.instructionAt({0, 16})->Accesses.at(0).Kind;
  };
  const Profile Early = sum({{Odd}, {Usual}, {Usual}});
  EXPECT_EQ(KindIn(Early), Strided);
  EXPECT_EQ(KindIn(sum({{Early}, {Usual}})), Sequential);
}

TEST(Merger, CountsStopAtTheirLimit) {
  const Profile Huge = runOf({.Samples = UINT64_MAX / 2});
  EXPECT_EQ(sum({{Huge, 3}}).totalSamples(), UINT64_MAX);
}

TEST(Merger, ARefusedPartLeavesNoTrace) {
  const Profile First = runOf({.Samples = 1});
  Profile OfMisses = First;
  OfMisses.Events = {{"cache-misses"}};
  Merger M;
  ASSERT_FALSE(M.add(First));
  EXPECT_THAT(toString(M.add(runOf({}, "bb"))), HasSubstr("another build"));
  EXPECT_THAT(toString(M.add(OfMisses)), HasSubstr("cache-misses"));
  EXPECT_TRUE(areSame(M.finish(), sum({{First}})));
}

} // namespace
} // namespace tma

// Text is compared line by line, and a line that differs token by token, so
// that in
//
//     checksum 81734 in 1.52 s
//
// the timing may change and the checksum may not. A token is free to change if
// it differs among the samples. That alone is not enough: "0.5 s" can come out
// the same in every sample. So a token that reads like a timing is free too,
// unless it has so many digits that its steadiness cannot be luck, or is longer
// than the run, as simulated time is.
//
// Before lines are paired, two kinds of disorder are learnt. Lines of a shape
// whose number varies, such as progress reports, are set aside. And if samples
// hold the same lines in different orders, as threads print them, order is
// ignored. Both take fixed memory, by hashing.
#include "advisor/verify/behaviour/Output.h"

#include "advisor/verify/behaviour/OutputReader.h"
#include "advisor/verify/behaviour/Tokens.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;

namespace tma {
namespace {

constexpr unsigned MaxRoundedDigits = 3;
// A sum made by several threads wobbles in its last digits, but no further.
constexpr double WobbleInSamples = 1e-5, WobbleAllowed = 1e-3;
// What is left of a difference that should be zero has no right digit.
constexpr double RoundingNoise = 1e-12;
// Less text than this, with no number in it, is taken for a banner.
constexpr size_t BannerBytes = 256;
constexpr size_t ShapeBuckets = size_t{1} << 16;

bool mayBeRoundedTiming(const Token &T, const OutputContext &Context) {
  // Rounding can double a time: 0.5 s prints as "1 s".
  return T.isTiming() && T.Digits <= MaxRoundedDigits &&
         (!T.InSeconds || T.Value <= 2 * Context.RunSeconds);
}

/// Whether two decimals can be one result, computed in two orders.
bool areClose(const Token &A, const Token &B, double Tolerance) {
  const auto IsNumber = [](const Token &T) {
    // A digest has a value too: that of its first digits, or none.
    return T.Is != Token::Kind::Text && T.Is != Token::Kind::Date &&
           std::isfinite(T.LastPlace) &&
           (T.LastPlace > 0 || T.Digits != UINT_MAX);
  };
  const double Size = std::max(std::abs(A.Value), std::abs(B.Value));
  // %g drops zeros, so the longer of the two shows how they were rounded.
  const double Rounding = std::min(A.LastPlace, B.LastPlace);
  return Tolerance > 0 && IsNumber(A) && IsNumber(B) &&
         A.LastPlace + B.LastPlace > 0 &&
         (Size < RoundingNoise ||
          std::abs(A.Value - B.Value) <=
              Tolerance * Size +
                  (std::min(A.Digits, B.Digits) > 2 ? 1.01 * Rounding : 0));
}

size_t shapeOf(StringRef Line) {
  hash_code Shape = 0;
  for (const Token &T : tokenize(Line))
    Shape = hash_combine(Shape, T.Is == Token::Kind::Text ? T.Text : "");
  return Shape % ShapeBuckets;
}

/// The lines of an output that take part in the comparison.
class Lines {
public:
  Lines(const std::string &Path, const OutputContext &Context,
        const std::vector<bool> &IgnoredShapes)
      : Source(Path), Context(Context), IgnoredShapes(IgnoredShapes) {}

  std::optional<StringRef> next() {
    while (std::optional<StringRef> Line = Source.line()) {
      ++Number;
      if (Context.WithoutScores)
        Line = Rewritten = Context.WithoutScores(*Line);
      if (!Line->empty() &&
          (IgnoredShapes.empty() || !IgnoredShapes[shapeOf(*Line)]))
        return Line;
    }
    return std::nullopt;
  }
  size_t number() const { return Number; }

private:
  OutputReader Source;
  const OutputContext &Context;
  const std::vector<bool> &IgnoredShapes;
  std::string Rewritten;
  size_t Number = 0;
};

/// What an output holds, apart from its timings and dates.
struct Digest {
  size_t InOrder = 0, InAnyOrder = 0;
};

Digest digestOf(Lines Text) {
  Digest Result;
  while (const std::optional<StringRef> Line = Text.next()) {
    hash_code Hash = 0;
    for (const Token &T : tokenize(*Line))
      if (!T.isTiming() && T.Is != Token::Kind::Date)
        Hash = hash_combine(Hash, T.Text);
    Result.InOrder = hash_combine(Result.InOrder, Hash);
    Result.InAnyOrder += Hash;
  }
  return Result;
}

std::string quoted(std::optional<StringRef> Line, size_t Column) {
  constexpr size_t Width = 72;
  if (!Line)
    return "nothing";
  const StringRef Text = Line->rtrim("\r\n");
  const size_t Start = Column < Width ? 0 : Column - Width / 2;
  return formatv("\"{0}{1}{2}\"", Start ? "..." : "", Text.substr(Start, Width),
                 Start + Width < Text.size() ? "..." : "");
}

class TextComparison {
public:
  TextComparison(ArrayRef<std::string> Samples, const OutputContext &Context)
      : Samples(Samples), Context(Context) {}

  OutputComparison compare(const std::string &Output) {
    if (!all_equal(map_range(
            Samples, [&](const std::string &S) { return countLines(S); })))
      ignoreShapesOfVaryingNumber();

    const std::optional<std::string> Difference = compareInOrder(Output);
    if (!SamplesDisagree)
      return {Difference, sawResult()};
    const auto Digests = to_vector(map_range(
        Samples, [&](const std::string &S) { return digestOf(linesOf(S)); }));
    if (all_equal(map_range(Digests, std::mem_fn(&Digest::InOrder))) ||
        !all_equal(map_range(Digests, std::mem_fn(&Digest::InAnyOrder))))
      return {Difference, sawResult()};
    if (digestOf(linesOf(Output)).InAnyOrder != Digests.front().InAnyOrder)
      return {"in its lines, taken in any order"};
    const std::string &First = Samples.front();
    return {.SawResult = compareText(First, First, Context).SawResult};
  }

private:
  Lines linesOf(const std::string &Path) const {
    return {Path, Context, IgnoredShapes};
  }

  size_t countLines(const std::string &Path) const {
    size_t Count = 0;
    for (Lines Text = linesOf(Path); Text.next();)
      ++Count;
    return Count;
  }

  std::vector<size_t> countShapes(const std::string &Path) const {
    std::vector<size_t> Counts(ShapeBuckets);
    for (Lines Text = linesOf(Path); const auto Line = Text.next();)
      ++Counts[shapeOf(*Line)];
    return Counts;
  }

  void ignoreShapesOfVaryingNumber() {
    std::vector<bool> Varies(ShapeBuckets);
    const std::vector<size_t> First = countShapes(Samples.front());
    for (const std::string &Sample : Samples.drop_front())
      for (const auto [Shape, Count] : enumerate(countShapes(Sample)))
        if (Count != First[Shape])
          Varies[Shape] = true;
    IgnoredShapes = std::move(Varies);
  }

  std::optional<std::string> compareInOrder(const std::string &Output) {
    std::vector<Lines> Readers;
    for (const std::string &Sample : Samples)
      Readers.push_back(linesOf(Sample));
    Lines Actual = linesOf(Output);
    std::optional<std::string> Difference;
    SmallVector<StringRef> Wanted;
    while (true) {
      Wanted.clear();
      for (Lines &Sample : Readers)
        if (const std::optional<StringRef> Line = Sample.next())
          Wanted.push_back(*Line);
      const std::optional<StringRef> Seen = Actual.next();
      SamplesDisagree |= !all_equal(Wanted);
      if (!Difference && (Wanted.empty() ? Seen.has_value()
                                         : !Seen || !matches(Wanted, *Seen)))
        Difference = describe(Actual.number() + !Seen, Wanted, Seen);
      if (Wanted.empty())
        return Difference;
    }
  }

  static std::string describe(size_t Number, ArrayRef<StringRef> Wanted,
                              std::optional<StringRef> Seen) {
    std::optional<StringRef> Original;
    if (!Wanted.empty())
      Original = Wanted.front();
    const size_t Column =
        Original && Seen
            ? std::ranges::mismatch(*Original, *Seen).in2 - Seen->begin()
            : 0;
    return formatv("at line {0}: {1} for {2}", Number, quoted(Seen, Column),
                   quoted(Original, Column));
  }

  bool matches(ArrayRef<StringRef> Wanted, StringRef Seen) {
    const bool Steady = all_equal(Wanted);
    const bool Identical = Steady && Seen == Wanted.front();
    if (Identical && mayBeHeading(Seen))
      Heading = Seen;
    if (Identical && sawResult())
      return true;
    const auto Split = [&](StringRef Line) { return tokenize(Line, Heading); };
    const auto Lists = to_vector_of<Tokens, 4>(map_range(Wanted, Split));
    const Tokens Actual = Split(Seen);
    const bool Timed = any_of(Lists.front(), [&](const Token &T) {
      return mayBeRoundedTiming(T, Context);
    });
    if (Steady && !Timed) {
      SteadyBytes += Seen.size();
      if (!Identical && Context.Tolerance == 0)
        return false;
    }
    if (all_equal(map_range(Lists, std::mem_fn(&Tokens::size))))
      return Actual.size() == Lists.front().size() &&
             all_of(seq(Actual.size()), [&](size_t I) {
               return matches(column(Lists, I, /*FromEnd=*/false), Actual[I]);
             });
    return endMatches(Lists, Actual, /*FromEnd=*/false) &&
           endMatches(Lists, Actual, /*FromEnd=*/true);
  }

  static const Token &at(const Tokens &List, size_t Index, bool FromEnd) {
    return List[FromEnd ? List.size() - 1 - Index : Index];
  }

  static Tokens column(ArrayRef<Tokens> Lists, size_t Index, bool FromEnd) {
    Tokens Result;
    for (const Tokens &List : Lists)
      Result.push_back(at(List, Index, FromEnd));
    return Result;
  }

  /// Where a line's length varies, what comes before and after the varying
  /// part still has to match.
  bool endMatches(ArrayRef<Tokens> Lists, const Tokens &Actual, bool FromEnd) {
    const auto AllReach = [&](size_t I) {
      return all_of(Lists, [&](const Tokens &L) { return I < L.size(); });
    };
    for (size_t I = 0; AllReach(I); ++I) {
      const Tokens Wanted = column(Lists, I, FromEnd);
      if (!all_equal(map_range(Wanted, std::mem_fn(&Token::Text))) &&
          !all_of(Wanted, std::mem_fn(&Token::isTiming)))
        break;
      if (I >= Actual.size() || !matches(Wanted, at(Actual, I, FromEnd)))
        return false;
    }
    return true;
  }

  bool matches(ArrayRef<Token> Wanted, const Token &Seen) {
    const Token &First = Wanted.front();
    if (all_equal(map_range(Wanted, std::mem_fn(&Token::Text)))) {
      if (mayBeRoundedTiming(First, Context))
        return Seen.Is == First.Is;
      SteadyNumber |= First.Is == Token::Kind::Number;
      return Seen.Text == First.Text ||
             areClose(Seen, First, Context.Tolerance);
    }
    const auto Within = [&](const Token &T, double Tolerance) {
      return std::abs(T.Value - First.Value) <
             Tolerance * std::abs(First.Value);
    };
    const bool Wobbles = all_of(Wanted, [&](const Token &T) {
      return T.Is == Token::Kind::Number && T.Text.contains('.') &&
             Within(T, WobbleInSamples);
    });
    return !Wobbles || Within(Seen, std::max(WobbleAllowed, Context.Tolerance));
  }

  bool sawResult() const { return SteadyNumber || SteadyBytes > BannerBytes; }

  ArrayRef<std::string> Samples;
  const OutputContext &Context;
  /// By shapeOf(); empty if there are none.
  std::vector<bool> IgnoredShapes;
  std::string Heading;
  bool SamplesDisagree = false;
  bool SteadyNumber = false;
  size_t SteadyBytes = 0;
};

} // namespace

OutputComparison compareText(ArrayRef<std::string> Samples,
                             const std::string &Output,
                             const OutputContext &Context) {
  return TextComparison(Samples, Context).compare(Output);
}

} // namespace tma

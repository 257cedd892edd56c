#include "advisor/verify/speed/Metric.h"

#include "advisor/verify/behaviour/OutputReader.h"
#include "advisor/verify/behaviour/Tokens.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

#include <cmath>
#include <regex>

using namespace llvm;

namespace tma {
namespace {

// std::regex recurses once for each character that it matches.
constexpr size_t MaxScoredLineBytes = 4096;

void forEachLine(ArrayRef<std::string> Files,
                 function_ref<void(StringRef)> Do) {
  for (const std::string &File : Files)
    for (OutputReader Text(File);
         const std::optional<StringRef> Line = Text.line();)
      Do(*Line);
}

class GeometricMean {
public:
  void add(double Value) {
    if (Value > 0) {
      SumOfLogs += std::log(Value);
      ++Count;
    }
  }
  std::optional<double> value() const {
    return Count ? std::optional(std::exp(SumOfLogs / Count)) : std::nullopt;
  }

private:
  double SumOfLogs = 0;
  unsigned Count = 0;
};

class PatternMetric final : public Metric {
public:
  PatternMetric(std::regex Pattern, std::optional<bool> LessIsBetter)
      : Pattern(std::move(Pattern)), LessIsBetter(LessIsBetter) {}

  std::optional<double> cost(ArrayRef<std::string> Outputs) const override {
    GeometricMean Mean;
    forEachLine(Outputs, [&](StringRef Line) {
      if (const std::optional<Token> Score = scoreIn(Line);
          Score && Score->Value > 0)
        Mean.add(LessIsBetter.value_or(Score->Is == Token::Kind::Duration)
                     ? Score->Value
                     : 1 / Score->Value);
    });
    return Mean.value();
  }

  std::string withoutScores(StringRef Line) const override {
    const std::optional<Token> Score = scoreIn(Line);
    if (!Score)
      return Line.str();
    // The padding goes too, since it follows the width of the score.
    return (Line.take_front(Score->Text.begin() - Line.begin()).rtrim(' ') +
            " " + Line.drop_front(Score->Text.end() - Line.begin()).ltrim(' '))
        .str();
  }

private:
  /// The first number in the first group, or in the match if there is none.
  std::optional<Token> scoreIn(StringRef Line) const {
    const StringRef Text = Line.rtrim("\r\n").take_front(MaxScoredLineBytes);
    std::cmatch Match;
    if (!std::regex_search(Text.begin(), Text.end(), Match, Pattern))
      return std::nullopt;
    const std::csub_match &Group = Match[Match.size() > 1 ? 1 : 0];
    const auto FirstNumber = [&](StringRef Within) -> std::optional<Token> {
      for (const Token &T : tokenize(Within))
        if (T.Is != Token::Kind::Text && T.Text.end() > Group.first &&
            T.Text.begin() < Group.second)
          return T;
      return std::nullopt;
    };
    // The whole line has the unit and the label, but may glue the number to a
    // word, as in "score42".
    const std::optional<Token> Score = FirstNumber(Text);
    return Score ? Score : FirstNumber(StringRef(Group.first, Group.length()));
  }

  std::regex Pattern;
  std::optional<bool> LessIsBetter;
};

/// Reads the console and JSON reports. Both have a fixed layout of lines.
class GoogleBenchmark final : public Metric {
public:
  bool startsReport(StringRef Line) const { return Heading.match(Line); }

  std::optional<double> cost(ArrayRef<std::string> Outputs) const override {
    GeometricMean Mean;
    bool IsStatistic = false;
    SmallVector<StringRef> Match;
    forEachLine(Outputs, [&](StringRef Line) {
      if (Row.match(Line, &Match)) {
        if (!Statistic.match(Match[1]))
          Mean.add(tokenize(Match[2]).front().Value);
      } else if (JsonField.match(Line, &Match)) {
        if (Match[1] == "name")
          IsStatistic = Statistic.match(Match[2]);
        if (Match[1] == "real_time" && !IsStatistic)
          Mean.add(tokenize(Match[2]).front().Value);
      }
    });
    return Mean.value();
  }

  /// Only failures are left: counters, too, follow the number of iterations.
  std::string withoutScores(StringRef Line) const override {
    const bool OfReport = Row.match(Line) || JsonField.match(Line) ||
                          Heading.match(Line) || Preamble.match(Line);
    return OfReport && !Line.contains("\"error_") ? "" : Line.str();
  }

private:
  const Regex Heading{
      "^Benchmark +Time +CPU +Iterations|^  \"benchmarks\": \\["};
  const Regex Row{"^(.*[^ ]) +([0-9.e+]+ [num]?s) +[0-9.e+]+ [num]?s +[0-9]+"};
  const Regex JsonField{"^ +\"([^\"]+)\": ([^ ].*)"};
  const Regex Statistic{"_(stddev|cv)(\"|$)"};
  const Regex Preamble{
      "^(-{20}|Running |Run on \\(|CPU Caches:|  L[0-9] |Load Average:|"
      "\\*\\*\\*WARNING|[0-9-]{10}T|[][{}, ]+.?$|[^ ]+_(cv|BigO|RMS) )"};
};

} // namespace

Expected<std::unique_ptr<Metric>> Metric::fromPattern(StringRef Pattern) {
  std::optional<bool> LessIsBetter;
  if (Pattern.consume_front("min:"))
    LessIsBetter = true;
  else if (Pattern.consume_front("max:"))
    LessIsBetter = false;
  try {
    return std::make_unique<PatternMetric>(std::regex(Pattern.str()),
                                           LessIsBetter);
  } catch (const std::regex_error &Mistake) {
    return createStringError("--metric '" + Pattern +
                             "' is not a regular expression (" +
                             Mistake.what() + "); try 'score: ([0-9.]+)'");
  }
}

std::unique_ptr<Metric> Metric::recognise(ArrayRef<std::string> Outputs) {
  auto Benchmark = std::make_unique<GoogleBenchmark>();
  bool Found = false;
  forEachLine(Outputs, [&](StringRef Line) {
    Found |= Line.contains("enchmark") && Benchmark->startsReport(Line);
  });
  if (!Found || !Benchmark->cost(Outputs))
    return nullptr;
  return Benchmark;
}

} // namespace tma

#include "advisor/verify/behaviour/Tokens.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <charconv>
#include <cmath>

using namespace llvm;

namespace tma {
namespace {

bool isLetter(char C) { return isAlpha(C) || !isASCII(C); }
bool isWordPart(char C) { return isLetter(C) || isDigit(C) || C == '_'; }

bool isAmong(StringRef Word, std::initializer_list<StringRef> Words) {
  return any_of(Words, [&](StringRef W) { return Word.equals_insensitive(W); });
}

StringRef consumeWhile(StringRef &Rest, function_ref<bool(char)> Wanted) {
  const StringRef Taken = Rest.take_while(Wanted);
  Rest = Rest.drop_front(Taken.size());
  return Taken;
}

StringRef consumeLetters(StringRef &Rest) {
  Rest = Rest.ltrim(" \t");
  return consumeWhile(Rest, isLetter);
}

/// The seconds in a unit of time, or 0.
double secondsIn(StringRef Unit) {
  if (Unit.size() > 2)
    Unit.consume_back_insensitive("s");
  return StringSwitch<double>(Unit)
      .CasesLower({"ns", "nsec", "nanosecond"}, 1e-9)
      .CasesLower({"us", "µ", "μ", "usec", "µsec", "microsecond"}, 1e-6)
      .CasesLower({"ms", "msec", "milli", "millisecond"}, 1e-3)
      .Case("s", 1)
      .CasesLower({"sec", "second"}, 1)
      .CasesLower({"min", "minute"}, 60)
      .Default(0);
}

bool namesRate(StringRef Word) {
  return Word.contains_insensitive("flop") ||
         isAmong(Word, {"throughput", "bandwidth", "speed", "speedup", "fps",
                        "qps", "nps", "tps", "iops", "mips", "mops", "mlups",
                        "mbps", "gbps"});
}

bool namesDuration(StringRef Word) {
  return Word.ends_with_insensitive("time") ||
         (Word.size() > 1 && secondsIn(Word) > 0 && secondsIn(Word) <= 1) ||
         isAmong(Word, {"elapsed", "took", "duration", "latency", "timing",
                        "wall", "cpu"});
}

bool namesSetting(StringRef Word) {
  return isAmong(
      Word, {"n",    "m",       "k",     "x",       "size",       "rows",
             "cols", "columns", "width", "height",  "threads",    "seed",
             "run",  "runs",    "round", "rounds",  "pass",       "passes",
             "rep",  "reps",    "trial", "iter",    "iters",      "iteration",
             "step", "version", "steps", "repeats", "iterations", "elements"});
}

/// The factor of the prefix in "M", "GB" or "kops".
double magnitudeOf(StringRef Unit) {
  if (Unit.size() > 1 && !isUpper(Unit[1]) && !namesRate(Unit) &&
      !isAmong(Unit.drop_front(), {"ib", "ops", "b"}))
    return 1;
  return StringSwitch<double>(Unit.take_front())
      .CaseLower("k", 1e3)
      .Case("M", 1e6)
      .Case("G", 1e9)
      .Case("T", 1e12)
      .Default(1);
}

bool consumePerSecond(StringRef &Rest) {
  StringRef After = Rest.ltrim(" ");
  if (!(After.consume_front("/") || After.consume_front("per ")) ||
      secondsIn(consumeLetters(After)) == 0)
    return false;
  Rest = After;
  return true;
}

/// Takes "/s", "GB/s", "M ops per second" or "GFLOPS", and gives its factor.
std::optional<double> consumeRateUnit(StringRef &Rest) {
  StringRef After = Rest;
  const double Magnitude = magnitudeOf(Rest.ltrim(" \t").take_while(isLetter));
  bool Found = consumePerSecond(After);
  for (int Words = 0; Words < 2 && !Found; ++Words) {
    const StringRef Word = consumeLetters(After);
    Found = consumePerSecond(After) || namesRate(Word);
  }
  if (!Found)
    return std::nullopt;
  Rest = After;
  return Magnitude;
}

/// Whether what follows a word makes it the label of the next number, as the
/// "ms" is in "sum 7 ms: 12".
bool labelsNext(StringRef AfterWord) {
  AfterWord = AfterWord.ltrim(" \t");
  return AfterWord.starts_with("=") || AfterWord.starts_with("_") ||
         (AfterWord.consume_front(":") &&
          !AfterWord.ltrim(" \t").take_while(isDigit).empty());
}

/// Makes a timing of a number that a unit follows.
void consumeUnit(Token &Number, StringRef &Rest) {
  StringRef After = Rest;
  const StringRef Unit = consumeLetters(After);
  // A bare "m" is minutes only in "1m3s" or "1m 3s".
  const bool Minutes = Rest.starts_with("m") && Unit == "m" &&
                       After.ltrim(" ").ltrim("0123456789.").starts_with("s");
  const double Seconds = Minutes ? 60 : secondsIn(Unit);
  if (Seconds > 0 || isAmong(Unit, {"cycles", "ticks"})) {
    if (labelsNext(After) || (Unit == "min" && After.starts_with(" ") &&
                              !After.ltrim(" 0123456789.").starts_with("s")))
      return;
    Number.Is = Token::Kind::Duration;
    Number.InSeconds = Seconds > 0;
    Number.Value *= Number.InSeconds ? Seconds : 1;
    Rest = After;
    return;
  }
  After = Rest;
  const std::optional<double> Factor = consumeRateUnit(After);
  // In "sum 7 GFLOPS 1.2", the whole number is not the rate.
  const bool RateFollows = namesRate(Unit) &&
                           Number.Value == std::floor(Number.Value) &&
                           !After.ltrim(" \t").take_while(isDigit).empty();
  if (Factor && !labelsNext(After) && !RateFollows) {
    Number.Is = Token::Kind::Rate;
    Number.Value *= *Factor;
    Rest = After;
  }
}

/// The length of "13:30:27.5" or "2027-01-02T13:30:27Z" at the start, or 0.
size_t lengthOfDate(StringRef Text) {
  const auto Matches = [&](StringRef Pattern) {
    return Text.size() >= Pattern.size() &&
           all_of(zip_first(Pattern, Text), [](const auto &Pair) {
             const auto [Wanted, Seen] = Pair;
             return Wanted == '0' ? isDigit(Seen) : Wanted == Seen;
           });
  };
  if (none_of(ArrayRef<StringRef>{"0:00:00", "00:00:00", "0000-00-00",
                                  "0000/00/00", "00/00/00"},
              Matches))
    return 0;
  return Text.size() - Text.ltrim("0123456789:-/.+TZ").size();
}

Token consumeDecimal(StringRef &Rest) {
  Token Number{.Is = Token::Kind::Number};
  const char *End = std::from_chars(Rest.begin(), Rest.end(), Number.Value).ptr;
  const StringRef Mantissa =
      Rest.take_front(End - Rest.begin()).take_until(isAlpha);
  Number.Digits = count_if(Mantissa.ltrim("-0."), isDigit);
  int Exponent = 0;
  const bool HasExponent = !Rest.slice(Mantissa.size() + 1, End - Rest.begin())
                                .ltrim('+')
                                .getAsInteger(10, Exponent);
  if (HasExponent || Mantissa.contains('.'))
    Number.LastPlace =
        std::pow(10.0, Exponent - double(Mantissa.split('.').second.size()));
  Rest = Rest.drop_front(End - Rest.begin());
  return Number;
}

/// What printf's %a writes.
std::optional<Token> consumeHexFloat(StringRef &Rest) {
  StringRef After = Rest;
  const double Sign = After.consume_front("-") ? -1 : 1;
  if (!After.consume_front_insensitive("0x"))
    return std::nullopt;
  double Size = 0;
  const char *End =
      std::from_chars(After.begin(), After.end(), Size, std::chars_format::hex)
          .ptr;
  if (!After.take_front(End - After.begin()).contains_insensitive('p'))
    return std::nullopt;
  Rest = Rest.drop_front(End - Rest.begin());
  return Token{.Is = Token::Kind::Number,
               .Value = Sign * Size,
               .Digits = UINT_MAX,
               .LastPlace = std::nextafter(Size, HUGE_VAL) - Size};
}

/// Commas group digits only before a unit; elsewhere they may separate fields.
std::optional<Token> consumeGroupedTiming(StringRef &Rest) {
  StringRef After = Rest;
  std::string Plain = consumeWhile(After, isDigit).str();
  if (Plain.size() > 3 || !After.starts_with(","))
    return std::nullopt;
  while (After.starts_with(",") &&
         After.drop_front().take_while(isDigit).size() == 3) {
    After = After.drop_front();
    Plain += consumeWhile(After, [](char C) { return isDigit(C) || C == '.'; });
  }
  StringRef Digits = Plain;
  Token Number = consumeDecimal(Digits);
  consumeUnit(Number, After);
  if (!Number.isTiming())
    return std::nullopt;
  Rest = After;
  return Number;
}

Token consumeToken(StringRef &Rest) {
  if (const size_t Length = lengthOfDate(Rest)) {
    Rest = Rest.drop_front(Length);
    return {.Is = Token::Kind::Date};
  }
  if (const std::optional<Token> Exact = consumeHexFloat(Rest))
    return *Exact;
  const StringRef Start = Rest;
  if (isDigit(Rest[0]) ||
      (Rest[0] == '-' && Rest.size() > 1 && isDigit(Rest[1]))) {
    if (const std::optional<Token> Timing = consumeGroupedTiming(Rest))
      return *Timing;
    Token Number = consumeDecimal(Rest);
    consumeUnit(Number, Rest);
    if (Number.isTiming() || Rest.empty() || !isWordPart(Rest[0]))
      return Number;
    consumeWhile(Rest, isWordPart);
  } else if (consumeWhile(Rest, isWordPart).empty()) {
    Rest = Rest.drop_front();
  }
  StringRef Word = Start.drop_back(Rest.size());
  const bool Hexadecimal =
      Word.consume_front("0x") ||
      (Word.size() >= 6 && all_of(Word, isHexDigit) && any_of(Word, isDigit));
  // So many digits are never taken for a rounded timing.
  return Hexadecimal ? Token{.Is = Token::Kind::Number, .Digits = UINT_MAX}
                     : Token{};
}

/// What the label in "time (ms): 12" or "elapsed_s=3" makes of the number.
Token::Kind kindAfter(ArrayRef<Token> Before) {
  const auto IsWord = [](const Token &T) { return isWordPart(T.Text[0]); };
  const auto Last = find_if(reverse(Before), IsWord);
  if (Last == Before.rend() || Last->Is != Token::Kind::Text)
    return Token::Kind::Number;
  const auto Previous = std::next(Last);
  const StringRef Lead = Previous == Before.rend() ? "" : Previous->Text;
  SmallVector<StringRef> Parts;
  Last->Text.split(Parts, '_');
  const bool Unit = secondsIn(Parts.back()) > 0;
  if (any_of(Parts, namesRate) ||
      (Unit && (Lead == "/" || Lead == "per" || is_contained(Parts, "per"))))
    return Token::Kind::Rate;
  if (any_of(Parts, namesDuration) || (Unit && (Lead == "(" || Lead == "[")))
    return Token::Kind::Duration;
  return namesSetting(Parts.back()) ? Token::Kind::Setting
                                    : Token::Kind::Number;
}

/// Whether it is the day or the year in "Jan  2 13:30:27 2027".
bool continuesDate(const Token &Number, ArrayRef<Token> Before) {
  if (Number.Digits == 4 && Number.Text.starts_with("20"))
    return any_of(Before.take_back(2),
                  [](const Token &T) { return T.Is == Token::Kind::Date; });
  return Number.Digits <= 2 && !Before.empty() &&
         isAmong(Before.back().Text,
                 {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep",
                  "oct", "nov", "dec"});
}

SmallVector<StringRef> cellsOf(StringRef Line, StringRef Heading) {
  constexpr StringRef Separators = ",;|\t";
  const bool Separated = Heading.find_first_of(Separators) != StringRef::npos;
  SmallVector<StringRef> Cells;
  SplitString(Line.trim(), Cells, Separated ? Separators : " ");
  // The unit in "time (s)" is no column.
  if (!Separated)
    erase_if(Cells,
             [](StringRef Cell) { return Cell[0] == '(' || Cell[0] == '['; });
  return Cells;
}

void labelColumns(Tokens &Row, StringRef Line, StringRef Heading) {
  const auto Titles = cellsOf(Heading, Heading), Cells = cellsOf(Line, Heading);
  if (Titles.size() != Cells.size())
    return;
  for (const auto &[Title, Cell] : zip(Titles, Cells))
    for (Token &T : Row)
      if (T.Is == Token::Kind::Number && T.Text.begin() == Cell.trim().begin())
        T.Is = kindAfter(tokenize(Title));
}

} // namespace

bool mayBeHeading(StringRef Line) {
  constexpr size_t MaxBytes = 400;
  return Line.size() <= MaxBytes && none_of(Line, isDigit) &&
         any_of(Line, isAlpha);
}

Tokens tokenize(StringRef Whole, StringRef Heading) {
  Tokens Result;
  StringRef Line = Whole;
  while (!(Line = Line.ltrim()).empty()) {
    const StringRef Start = Line;
    Token Next = consumeToken(Line);
    Next.Text = Start.drop_back(Line.size());
    if (Next.Is == Token::Kind::Number)
      Next.Is =
          continuesDate(Next, Result) ? Token::Kind::Date : kindAfter(Result);
    if (Next.Is == Token::Kind::Number &&
        namesSetting(Line.ltrim(" ").take_while(isWordPart)) &&
        !labelsNext(Line.ltrim(" ").drop_while(isWordPart)))
      Next.Is = Token::Kind::Setting;

    // "1m 3s" is one duration, as the "59s" that it may become is.
    if (Next.InSeconds && !Result.empty() && Result.back().InSeconds &&
        is_contained({'m', 'n'}, Result.back().Text.back())) {
      Token &Minutes = Result.back();
      Minutes.Text = Whole.drop_back(Line.size())
                         .drop_front(Minutes.Text.begin() - Whole.begin());
      Minutes.Value += Next.Value;
      Minutes.Digits += Next.Digits;
    } else {
      Result.push_back(Next);
    }
  }
  if (!Heading.empty())
    labelColumns(Result, Whole, Heading);
  return Result;
}

} // namespace tma

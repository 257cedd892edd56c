#include "profiler/collect/counters/table/Spelling.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tma::pmu {
namespace {

struct Field {
  StringLiteral Name;
  /// As Intel abbreviates it, in "NAME:c1:e1".
  StringLiteral Letter;
  unsigned Shift;
  uint64_t Mask;
};

/// Intel and AMD lay these out alike.
constexpr Field Fields[] = {{"umask", "u", 8, 0xff},
                            {"edge", "e", 18, 1},
                            {"any", "", 21, 1},
                            {"inv", "i", 23, 1},
                            {"cmask", "c", 24, 0xff}};

/// AMD's codes have 12 bits, of which the top four lie apart. Arm's, where they
/// have more than 8, have 16 in a row.
uint64_t placeCode(uint64_t Code) {
  return Code > 0xfff ? Code : (Code & 0xff) | (Code >> 8 << 32);
}

/// The likes of "u" and "ppp".
bool isModifiers(StringRef Word) {
  return Word.find_first_not_of("ukhIGHpPSDWebR") == StringRef::npos;
}

} // namespace

bool Encoding::apply(StringRef Term) {
  auto [Key, Text] = Term.split('=');
  Key.consume_back("\\");
  uint64_t Number = 1;
  if (Text.empty() && Term.starts_with("r") &&
      !Term.drop_front(Term.starts_with("r0x") ? 3 : 1)
           .getAsInteger(16, Number)) {
    Config = Number;
    return true;
  }
  // Only so is "u" a umask: libpfm4's "u=1" asks for user code.
  const bool IsShort = Text.empty() && Key.size() > 1 && isDigit(Key[1]);
  if (IsShort)
    std::tie(Key, Text) = std::pair(Key.take_front(), Key.drop_front());
  if (!Text.empty() && Text.getAsInteger(0, Number))
    return false;
  for (const Field &F : Fields)
    if (Key == (IsShort ? F.Letter : F.Name)) {
      if (Number > F.Mask)
        return false;
      Config = (Config & ~(F.Mask << F.Shift)) | Number << F.Shift;
      return true;
    }
  if (Text.empty())
    return false;
  if (Key == "event")
    Config = (Config & ~placeCode(0xfff)) | placeCode(Number);
  else if (Key == "config")
    Config = Number;
  else if (is_contained({"config1", "offcore_rsp", "ldlat", "frontend"}, Key))
    Config1 = Number;
  else
    return false;
  return true;
}

Spelling::Spelling(StringRef Text) {
  Text = Text.trim();
  if (const auto [Event, Unit] = Text.split(" ["); Unit.ends_with("]"))
    std::tie(Text, Pmu) = std::pair(Event, Unit.drop_back());
  // "cycles/period=1000/" names no PMU.
  if (const StringRef First = Text.take_front(Text.find_first_of("/@"));
      First != Text &&
      (First.starts_with("cpu_") || First == "cpu" ||
       First.starts_with("armv") || First.starts_with("ibs_")) &&
      !First.contains('.'))
    std::tie(Pmu, Text) = std::pair(First, Text.drop_front(First.size() + 1));

  std::string Modifiers;
  SmallVector<StringRef> Words;
  SplitString(Text, Words, "/@,:");
  // In perf's formulas, a backslash precedes each ',' and '='.
  for (StringRef &Word : Words)
    Word = Word.rtrim('\\');
  for (const auto [Index, Word] : enumerate(Words))
    if (Encoding().apply(Word))
      Terms.push_back(Word);
    else if (Index == 0 && !Word.contains('='))
      Name = Word;
    else if (isModifiers(Word))
      Modifiers += Word;
    else
      HasMore |=
          !is_contained({"name", "metric-id", "period", "freq", "perf_metrics"},
                        Word.split('=').first);
  NamesKernel = is_contained(Modifiers, 'k');
  IsKernelOnly = NamesKernel && !is_contained(Modifiers, 'u');
}

bool isSameName(StringRef A, StringRef B) {
  const auto Fold = [](char C) { return C == '-' ? '_' : toLower(C); };
  return std::ranges::equal(A, B, {}, Fold, Fold);
}

} // namespace tma::pmu

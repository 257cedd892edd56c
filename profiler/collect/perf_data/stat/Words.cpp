// perf prints numbers with the locale's marks in all its forms, even where
// that breaks the CSV or the JSON, and the file does not name the locale.
#include "profiler/collect/perf_data/stat/Lines.h"

#include "profiler/profile/TopDown.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace tma::perf {
namespace {

/// No count has more, and sums of such numbers stay finite.
constexpr size_t MaxDigits = 40;

constexpr std::pair<StringLiteral, char> Marks[] = {
    {"\u202f", '\''}, {"\u00a0", '\''}, {"\u2009", '\''}, {"\u2019", '\''},
    {"\u066c", '\''}, {"\xa0", '\''},   {"\x9a", '\''},   {"\u066b", '.'}};

} // namespace

std::optional<double> parseDecimal(StringRef Text) {
  Text = Text.trim().rtrim('%');
  std::string Plain = Text.str();
  replace(Plain, ',', '.');
  double Value = 0;
  if (Text.size() > MaxDigits || none_of(Text, isDigit) ||
      Text.find_first_not_of("-0123456789.,") != StringRef::npos ||
      !to_float(Plain, Value))
    return std::nullopt;
  return Value;
}

std::string withPlainDigits(StringRef Line) {
  std::string Plain;
  while (!Line.empty()) {
    if (Line.consume_front("\033[")) {
      Line = Line.drop_until(isAlpha).substr(1);
      continue;
    }
    const auto *Mark =
        isASCII(Line[0]) || Plain.empty() || !isDigit(Plain.back())
            ? std::end(Marks)
            : find_if(Marks,
                      [&](const auto &M) { return Line.starts_with(M.first); });
    const bool IsMark = Mark != std::end(Marks);
    Plain += IsMark ? Mark->second : Line[0];
    Line = Line.drop_front(IsMark ? Mark->first.size() : 1);
  }
  return Plain;
}

StringRef bucketOfMetric(StringRef Printed) {
  // The unit comes first: "%", or "percent of slots" on Arm.
  std::string Lower = Printed.split('[').first.split('(').first.trim().lower();
  StringRef Name = Lower;
  for (const StringRef Prefix : {"%", "percent of slots", "slots", "tma_"})
    Name = Name.consume_front(Prefix) ? Name.ltrim() : Name;
  std::string Key = Name.str();
  replace(Key, ' ', '_');

  using enum Bucket;
  std::optional<Bucket> Found =
      StringSwitch<std::optional<Bucket>>(Key)
          .Case("retiring_fastpath", LightOperations)
          .Case("retiring_microcode", HeavyOperations)
          .Cases({"branch_mispredict", "bad_speculation_mispredicts",
                  "bad_speculation_from_mispredicts"},
                 BranchMispredicts)
          .Cases({"bad_speculation_pipeline_restarts",
                  "bad_speculation_from_pipeline_restarts"},
                 MachineClears)
          .Cases({"frontend_bound_latency", "frontend_bound_by_latency"},
                 FetchLatency)
          .Cases({"frontend_bound_bandwidth", "frontend_bound_by_bandwidth"},
                 FetchBandwidth)
          .Cases({"backend_bound_memory", "backend_bound_by_memory"},
                 MemoryBound)
          .Cases({"backend_bound_cpu", "backend_bound_by_cpu"}, CoreBound)
          .Default(std::nullopt);
  for (const unsigned Index : seq(BucketCount))
    if (const auto B = static_cast<Bucket>(Index); nameOf(B) == Key)
      Found = B;
  // Deeper metrics are shares of cycles that overlap, not of slots.
  const std::optional<Bucket> Parent = Found ? parentOf(*Found) : std::nullopt;
  return !Found || (Parent && parentOf(*Parent)) ? "" : nameOf(*Found);
}

} // namespace tma::perf

#include "rules/advice/Wording.h"

using llvm::formatv;

namespace tma {
namespace {

std::string inUnits(uint64_t Bytes) {
  if (Bytes < 1024)
    return formatv("{0} bytes", Bytes);
  const bool IsMega = Bytes >= 1 << 20;
  const double Amount = static_cast<double>(Bytes) / (IsMega ? 1 << 20 : 1024);
  const std::string Digits = formatv(Amount < 10 ? "{0:f1}" : "{0:f0}", Amount);
  llvm::StringRef Number = Digits;
  Number.consume_back(".0");
  return (Number + (IsMega ? " MiB" : " KiB")).str();
}

} // namespace

std::string describe(const AccessPattern &Pattern) {
  const bool IsScattered = Pattern.Kind == AccessPattern::Shape::Scattered;
  return formatv("each iteration steps {0}{1} and uses {2} of {3} bytes; one "
                 "pass spans at least {4}",
                 IsScattered ? "about " : "", inUnits(std::abs(Pattern.Stride)),
                 Pattern.BytesUsedPerLine, CacheLineBytes,
                 inUnits(Pattern.Span));
}

} // namespace tma

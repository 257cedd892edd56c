#include "rules/advice/Wording.h"

#include "profiler/profile/ByteSize.h"

using llvm::formatv;

namespace tma {

std::string describe(const AccessPattern &Pattern) {
  const bool IsScattered = Pattern.Kind == AccessPattern::Shape::Scattered;
  return formatv("each iteration steps {0}{1} and uses {2} of {3} bytes; one "
                 "pass spans at least {4}",
                 IsScattered ? "about " : "",
                 byteSize(std::abs(Pattern.Stride)), Pattern.BytesUsedPerLine,
                 CacheLineBytes, byteSize(Pattern.Span));
}

} // namespace tma

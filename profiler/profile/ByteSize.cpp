#include "profiler/profile/ByteSize.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace llvm;

namespace tma {

std::string byteSize(uint64_t Bytes) {
  if (Bytes < 1024)
    return formatv("{0} bytes", Bytes);
  const int Power = std::min(static_cast<int>(Log2_64(Bytes)) / 10, 4);
  const double Amount = std::ldexp(static_cast<double>(Bytes), -10 * Power);
  const std::string Digits = formatv(Amount < 10 ? "{0:f1}" : "{0:f0}", Amount);
  StringRef Number = Digits;
  Number.consume_back(".0");
  return formatv("{0} {1}iB", Number, " KMGT"[Power]);
}

} // namespace tma

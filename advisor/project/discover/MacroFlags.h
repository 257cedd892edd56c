#pragma once

#include <optional>
#include <string>
#include <vector>

namespace llvm {
class DWARFUnit;
} // namespace llvm

namespace tma {

/// The `-D` and `-U` flags of a unit that was compiled with `-g3` or
/// `-fdebug-macro`; none for any other.
std::optional<std::vector<std::string>> readMacroFlags(llvm::DWARFUnit &Unit);

} // namespace tma

// GCC gives no mangled name to a function that other units cannot see, and its
// bare name may be just "operator()".
#pragma once

#include "llvm/DebugInfo/DWARF/DWARFDie.h"

namespace tma {

/// "Grid::step", or "main::{lambda at line 12}". Empty if it has no name.
std::string scopedName(llvm::DWARFDie Function);

} // namespace tma

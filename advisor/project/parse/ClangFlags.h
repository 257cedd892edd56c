#pragma once

#include "advisor/project/discover/BinaryInfo.h"
#include "advisor/project/discover/CommandLine.h"

namespace tma {

/// A command line for Clang's driver that parses a unit as \p Command would.
/// \p Unit is null if no debug info describes it.
Words clangArguments(const CompileCommand &Command, const UnitInfo *Unit);

} // namespace tma

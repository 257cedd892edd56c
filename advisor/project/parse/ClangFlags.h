#pragma once

#include "advisor/project/Project.h"
#include "advisor/project/discover/BinaryInfo.h"
#include "advisor/project/discover/CommandLine.h"

namespace tma {

/// A command line for Clang's driver that parses a unit as \p Command would.
/// \p Unit is null if no debug info describes it.
Words clangArguments(const CompileCommand &Command, const UnitInfo *Unit);

/// Texts to read instead of the headers of GCC that Clang cannot parse.
FileContents standInsFor(const UnitInfo *Unit);

} // namespace tma

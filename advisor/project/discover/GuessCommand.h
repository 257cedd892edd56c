#pragma once

#include "advisor/project/discover/BinaryInfo.h"
#include "advisor/project/discover/Includes.h"

namespace tma {

/// Pieces together a unit's command from the debug info, the makefile where it
/// was compiled, and the headers that it asks for.
CompileCommand guessCommand(const UnitInfo &Unit, const BinaryInfo &Binary,
                            IncludeScanner &Scanner, FileIndex &Sources);

/// The flags that GCC recorded for a unit; for Clang, the usual ones.
Words recordedFlags(const UnitInfo &Unit);

/// The major version of the GCC that made a unit; empty for other compilers.
llvm::StringRef gccVersionOf(const UnitInfo &Unit);

} // namespace tma

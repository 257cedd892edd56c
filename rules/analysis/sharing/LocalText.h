// The text of a loop that works on local copies of its slots.
#pragma once

#include "rules/analysis/sharing/Slots.h"

namespace tma::analysis::sharing {

/// Nothing where a macro or a pragma is in the way.
std::optional<Edit> withLocalCopies(const LocalLoop &Code,
                                    const clang::FunctionDecl &Function);

} // namespace tma::analysis::sharing

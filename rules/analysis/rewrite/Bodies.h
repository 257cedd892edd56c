// The body of a loop as text that can go under another header.
#pragma once

#include "rules/advice/Site.h"
#include "rules/analysis/rewrite/SourceText.h"

namespace tma::analysis {

/// Its statements and comments, without the braces. The header and each of the
/// statements must have a span.
std::string statementsOf(const clang::Stmt &Loop, const SourceText &Text,
                         const Touchups &Changes = {});

/// The text whose names a new variable at the site must keep clear of.
Span scopeOf(const Site &Where, const SourceText &Text);

} // namespace tma::analysis

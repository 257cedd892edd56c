// The comments that belong to a piece of code.
#pragma once

#include "rules/analysis/rewrite/SourceText.h"

namespace tma::analysis {

/// The lines of comments just above an offset that starts its line, up to it.
Span commentsAbove(const SourceText &Text, unsigned Offset);

/// The comment that ends the line, be it empty. Nothing if there is more than
/// punctuation between the offset and that.
std::optional<Span> commentBehind(const SourceText &Text, unsigned Offset);

} // namespace tma::analysis

// What a profile measured in each piece of source text.
#pragma once

#include "rules/advice/Site.h"
#include "rules/advice/TextSpan.h"

namespace tma {

/// Pieces of text that repeat. They nest, or else do not overlap.
using LoopTexts = std::map<TextSpan, Evidence>;

/// With \p FollowsCalls, a piece also gets the accesses of the loops in what it
/// calls.
void attribute(const Profile &P, LoopTexts &Loops, bool FollowsCalls);

} // namespace tma

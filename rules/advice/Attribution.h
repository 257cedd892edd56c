// What a profile measured in each piece of source text.
#pragma once

#include "rules/advice/Site.h"

namespace tma {

using LineAndColumn = std::pair<unsigned, unsigned>;

struct TextSpan {
  uint32_t File; // Into Profile::Files.
  LineAndColumn Begin, End;

  auto operator<=>(const TextSpan &) const = default;

  bool contains(const Frame &At) const {
    if (At.File != File)
      return false;
    if (At.Column == 0)
      return Begin.first <= At.Line && At.Line <= End.first;
    const LineAndColumn Position{At.Line, At.Column};
    return Begin <= Position && Position <= End;
  }

  /// Where in this text an instruction is; line 0 if that is not known.
  Frame frameOf(const Instruction &I) const {
    const auto At =
        llvm::find_if(I.Frames, [&](const Frame &F) { return contains(F); });
    return At == I.Frames.end() ? Frame{} : *At;
  }
};

/// Pieces of text that repeat. They nest, or else do not overlap.
using LoopTexts = std::map<TextSpan, Evidence>;

/// With \p FollowsCalls, a piece also gets the accesses of the loops in what it
/// calls.
void attribute(const Profile &P, LoopTexts &Loops, bool FollowsCalls);

} // namespace tma

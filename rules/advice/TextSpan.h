// Source text, in the terms in which a profile names it.
#pragma once

#include "profiler/profile/Profile.h"

#include "clang/Basic/SourceManager.h"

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

class TextSpans {
public:
  TextSpans(const clang::SourceManager &SM, const Profile &P) : SM(SM), P(P) {}

  /// Nothing if the file was not profiled, or has changed since.
  std::optional<TextSpan> of(clang::SourceRange Text);

private:
  uint32_t indexOf(clang::FileID File);

  const clang::SourceManager &SM;
  const Profile &P;
  llvm::DenseMap<clang::FileID, uint32_t> FileIndices;
};

} // namespace tma

// Where the code of one text is in a later version of it. Code is its tokens:
// it has not changed if only white space and comments have.
#pragma once

#include "advisor/lsp/Lines.h"
#include "rules/advice/Finding.h"

namespace tma::editor {

class Drift {
public:
  Drift(std::string Earlier, std::string Later);
  Drift(const Drift &) = delete;

  bool isSameCode() const { return OldCode == NewCode; }

  /// From the first token to the last of those that \p Bytes overlaps. Nothing
  /// if there are none, if one has changed, or if another has come between.
  std::optional<Span> follow(Span Bytes) const;
  /// The code from a position to the end of a line. Lines and columns count
  /// from 1, and column 0 is the start of the line.
  std::optional<Span> follow(unsigned Line, unsigned Column,
                             unsigned LastLine) const;

  /// The token at a position, or else the next on its line.
  std::optional<SourcePosition> follow(SourcePosition Where) const;
  std::optional<Note> follow(Note Remark) const;
  /// The finding, if its hot code is as it was. Its notes do not move, and its
  /// fixes are left out: they were proven for the old text.
  std::optional<Finding> follow(const Finding &Was) const;

  /// Whether an edit of the old text seems to be made: the code that it
  /// replaces has changed, or that which it writes has appeared.
  bool mayInclude(const Edit &E) const;

private:
  /// Whether \p Bytes has tokens, and they or their order have changed.
  bool hasChanged(Span Bytes) const;
  /// The indices of the old tokens that \p Bytes overlaps.
  Span tokensIn(Span Bytes) const;
  size_t offsetOf(unsigned Line, unsigned Column) const;

  const std::string Before, After;
  const Lines OldLines{Before}, NewLines{After};
  std::vector<Span> Old, New;
  /// For each old token, the index of the new one; -1 if it is gone.
  std::vector<ptrdiff_t> Image;
  /// The tokens alone.
  std::string OldCode, NewCode;
};

} // namespace tma::editor

// Between bytes of a text and the protocol's positions, whose columns count in
// the units that the editor chose.
#pragma once

#include "llvm/Support/LSP/Protocol.h"

namespace tma::editor {

namespace lsp = llvm::lsp;

enum class Encoding { Utf8, Utf16, Utf32 };

/// From one byte up to another.
struct Span {
  size_t Begin = 0, End = 0;
  bool operator==(const Span &) const = default;
};

/// A line ends with LF, CRLF or CR, for Clang as for the protocol. A byte that
/// is not UTF-8 is a character of its own, as in Latin-1.
class Lines {
public:
  /// \p Text must outlive it.
  explicit Lines(llvm::StringRef Text, Encoding Units = Encoding::Utf8);

  /// Without its line end. Lines count from 0.
  Span line(size_t Index) const;

  /// What lies beyond the end of a line or of the text means that end.
  size_t offsetOf(lsp::Position At) const;
  lsp::Position positionOf(size_t Offset) const;
  lsp::Range rangeOf(Span Bytes) const {
    return {positionOf(Bytes.Begin), positionOf(Bytes.End)};
  }

private:
  /// Of the character at \p Offset.
  std::pair<unsigned, int> bytesAndUnits(size_t Offset) const;

  llvm::StringRef Text;
  Encoding Units;
  std::vector<size_t> Starts = {0};
};

} // namespace tma::editor

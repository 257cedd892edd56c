#include "advisor/lsp/Lines.h"

#include "llvm/Support/ConvertUTF.h"

using namespace llvm;

namespace tma::editor {

Lines::Lines(StringRef Text, Encoding Units) : Text(Text), Units(Units) {
  for (size_t I = 0; I < Text.size(); ++I)
    if (Text[I] == '\n' ||
        (Text[I] == '\r' && !Text.substr(I + 1).starts_with('\n')))
      Starts.push_back(I + 1);
}

Span Lines::line(size_t Index) const {
  const size_t Begin = Index < Starts.size() ? Starts[Index] : Text.size();
  return {Begin, std::min(Text.find_first_of("\r\n", Begin), Text.size())};
}

std::pair<unsigned, int> Lines::bytesAndUnits(size_t Offset) const {
  if (Units == Encoding::Utf8)
    return {1, 1};
  const unsigned Bytes = std::max(
      getUTF8SequenceSize(Text.bytes_begin() + Offset, Text.bytes_end()), 1U);
  return {Bytes, Units == Encoding::Utf16 && Bytes == 4 ? 2 : 1};
}

size_t Lines::offsetOf(lsp::Position At) const {
  auto [Offset, End] = line(std::max(At.line, 0));
  for (int Left = At.character; Left > 0 && Offset < End;) {
    const auto [Bytes, Width] = bytesAndUnits(Offset);
    Offset += Bytes;
    Left -= Width;
  }
  return Offset;
}

lsp::Position Lines::positionOf(size_t Offset) const {
  lsp::Position At(int(upper_bound(Starts, Offset) - Starts.begin() - 1));
  for (auto [Next, End] = line(At.line); Next < std::min(Offset, End);) {
    const auto [Bytes, Width] = bytesAndUnits(Next);
    Next += Bytes;
    At.character += Width;
  }
  return At;
}

} // namespace tma::editor

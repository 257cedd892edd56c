#include "rules/analysis/layout/Lines.h"

#include <numeric>

using namespace clang;

namespace tma::analysis {

ByteRange bytesOf(const FieldDecl &Field) {
  const ASTContext &AST = Field.getASTContext();
  const uint64_t First = AST.getFieldOffset(&Field);
  const uint64_t Bits = Field.isBitField() ? Field.getBitWidthValue()
                        : Field.getType()->isIncompleteArrayType()
                            ? 0
                            : AST.getTypeSize(Field.getType());
  return {First / 8, llvm::divideCeil(First + Bits, 8) - First / 8};
}

double linesPerRecord(llvm::ArrayRef<ByteRange> Used, uint64_t RecordBytes,
                      uint64_t Alignment, RecordWalk::Order Kind) {
  constexpr uint64_t MallocAlignment = 16;
  const auto Touch = [&](uint64_t Start, llvm::DenseSet<uint64_t> &Lines) {
    for (const auto &[Offset, Bytes] : Used)
      if (Bytes != 0)
        Lines.insert_range(
            llvm::seq_inclusive((Start + Offset) / CacheLineBytes,
                                (Start + Offset + Bytes - 1) / CacheLineBytes));
  };
  const uint64_t Step =
      std::clamp<uint64_t>(std::gcd(RecordBytes, MallocAlignment), Alignment,
                           std::max<uint64_t>(Alignment, CacheLineBytes));
  // In order, neighbours share lines, and this many of them fill whole ones.
  const uint64_t Records =
      Kind == RecordWalk::Order::InOrder ? CacheLineBytes : 1;
  uint64_t Total = 0, Count = 0;
  for (uint64_t Start = 0; Start < CacheLineBytes; Start += Step) {
    llvm::DenseSet<uint64_t> Lines;
    for (const uint64_t Index : llvm::seq(Records))
      Touch(Start + Index * RecordBytes, Lines);
    // The next run of records shares the line in which this one ends.
    if (Records > 1 && Lines.contains(0))
      Lines.erase(RecordBytes);
    Total += Lines.size();
    Count += Records;
  }
  return static_cast<double>(Total) / static_cast<double>(Count);
}

} // namespace tma::analysis

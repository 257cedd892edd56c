// How many cache lines it takes to use some bytes of a record.
#pragma once

#include "rules/analysis/layout/RecordWalk.h"

namespace tma::analysis {

struct ByteRange {
  uint64_t Offset = 0;
  uint64_t Bytes = 0;
};

/// A bit-field takes the bytes that it has a bit in.
ByteRange bytesOf(const clang::FieldDecl &Field);

/// On average, over the places at which a record may start.
double linesPerRecord(llvm::ArrayRef<ByteRange> Used, uint64_t RecordBytes,
                      uint64_t Alignment, RecordWalk::Order Kind);

} // namespace tma::analysis

// Splits a line of a program's output into words and numbers, and recognises
// the numbers that measure the run rather than being its result.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace tma {

struct Token {
  enum class Kind {
    Text,
    /// Decimal or hexadecimal, such as a sum or a digest.
    Number,
    /// A number whose label says that it describes the job: "threads: 4".
    Setting,
    /// A date or a time of day.
    Date,
    /// "12 ms", "1m 3.5s", or the number in "elapsed: 12".
    Duration,
    /// "1.2 GB/s", or the number in "GFLOPS: 1.2".
    Rate,
  };
  Kind Is = Kind::Text;
  /// With the unit, if there is one.
  llvm::StringRef Text;
  /// Scaled by the unit, so that "2 ms" and "0.002 s" have the same.
  double Value = 0;
  /// The significant digits that were printed.
  unsigned Digits = 0;
  bool InSeconds = false;
  /// What its last digit is worth, if it has a point or an exponent; else 0.
  double LastPlace = 0;

  bool isTiming() const { return Is == Kind::Duration || Is == Kind::Rate; }
};

using Tokens = llvm::SmallVector<Token, 16>;

/// White space only separates. If the line is a row under \p Heading, each
/// column's title labels its numbers.
Tokens tokenize(llvm::StringRef Whole, llvm::StringRef Heading = "");

/// Whether a line could hold the titles of a table's columns.
bool mayBeHeading(llvm::StringRef Line);

} // namespace tma

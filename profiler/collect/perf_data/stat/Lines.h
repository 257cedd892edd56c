// One line of `perf stat`, whatever its form and locale.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace tma::perf {

struct StatLine {
  /// The end of its interval, or "summary"; else empty.
  llvm::StringRef Interval;
  /// The CPU, core, socket or thread; empty for the whole.
  llvm::StringRef Place;
  /// The PMU, such as "cpu_atom", where the event's name does not hold it.
  llvm::StringRef Core;
  /// Empty on a line of metrics only.
  std::string Event;
  /// Absent if it was not counted.
  std::optional<double> Count;
  llvm::StringRef Unit;
  /// The part of the time for which it was counting.
  double Coverage = 1;
  /// By the names that they were printed with, such as "%  tma_retiring".
  llvm::SmallVector<std::pair<std::string, double>, 1> Metrics;
};

/// The names over a table of metrics, as --topdown and --metric-only print.
using Columns = std::vector<std::string>;

// Each gives nothing if the line is not of its form. It keeps the
// heading of a table in \p Heading, for its rows.
std::optional<StatLine> parseTextLine(llvm::StringRef Text, Columns &Heading);
std::optional<StatLine> parseCsvLine(llvm::StringRef Text, char Separator,
                                     Columns &Heading);
std::optional<StatLine> parseJsonLine(llvm::StringRef Text, Columns &Heading);

/// Without grouping, and with a point or a comma; a % sign may follow.
std::optional<double> parseDecimal(llvm::StringRef Text);
/// Replaces the marks that locales put between digits with ASCII ones, and
/// removes colours.
std::string withPlainDigits(llvm::StringRef Line);
/// The name in our tree of a top-down metric of levels 1 and 2; else empty.
llvm::StringRef bucketOfMetric(llvm::StringRef Printed);

} // namespace tma::perf

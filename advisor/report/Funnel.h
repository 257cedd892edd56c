// The opening of a report, in words: from "is it the CPU?" down to one line.
#pragma once

#include "advisor/report/Figures.h"
#include "advisor/report/Report.h"

namespace tma {

struct Funnel {
  /// "Memory bound", and a clause on what that means. Empty if nothing tells.
  std::string Verdict;
  llvm::StringRef Meaning;

  struct Step {
    /// "time", "top-down", "line"
    llvm::StringRef Label;
    std::vector<std::string> Rows;
  };
  std::vector<Step> Steps;
};

/// Short items share a row while it is no wider than \p Columns.
Funnel funnelOf(const Report &R, Marker &Mark, unsigned Columns);

} // namespace tma

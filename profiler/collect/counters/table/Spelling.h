// Events as perf and the vendors write them.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <linux/perf_event.h>
#include <string>

namespace tma::pmu {

/// The fields of a perf_event_attr that say what is counted.
struct Encoding {
  uint32_t Type = PERF_TYPE_RAW;
  uint64_t Config = 0;
  uint64_t Config1 = 0;
  bool operator==(const Encoding &) const = default;

  /// Sets what a term such as "umask=0x1e", "edge" or "c1" says. False if it is
  /// no such term.
  bool apply(llvm::StringRef Term);
};

/// "cpu_core/uops_issued.any,cmask=1/u", in pieces that point into the text.
struct Spelling {
  explicit Spelling(llvm::StringRef Text);

  /// Empty if none is named.
  llvm::StringRef Pmu;
  /// Empty if the terms say it all.
  llvm::StringRef Name;
  /// Those that Encoding::apply() takes.
  llvm::SmallVector<llvm::StringRef, 4> Terms;
  /// A modifier asks for the kernel's code.
  bool NamesKernel = false;
  /// It leaves out user code, and so says nothing about the program's.
  bool IsKernelOnly = false;
  /// Some part of the text is in none of the above.
  bool HasMore = false;
};

/// Case does not matter, nor whether words are joined by '-' or '_'.
bool isSameName(llvm::StringRef A, llvm::StringRef B);

} // namespace tma::pmu

// Functions, files and figures as a reader wants to see them.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace tma {

/// A symbol without the suffix of a compiler's clone, as in "f.constprop.0".
llvm::StringRef withoutCloneSuffix(llvm::StringRef Symbol);

/// The demangled name, without parameters, template arguments and other noise.
std::string shortName(llvm::StringRef Symbol);

/// Whether \p Path is below \p Directory. Both are absolute.
bool isBelow(llvm::StringRef Path, llvm::StringRef Directory);

/// Relative to \p Directory if it is below it, else unchanged.
std::string pathFrom(llvm::StringRef Directory, llvm::StringRef Path);

/// The words as one line that a shell would split back into them.
std::string shellLine(llvm::ArrayRef<std::string> Words);

/// "1 sample", "4,012 samples"
std::string counted(uint64_t Count, llvm::StringRef Noun);

/// "35 ms", "1.24 s", "3 min 20 s"
std::string duration(double Seconds);

} // namespace tma

// What the standard promises of its types and functions. Their source would
// show less: to it, a vector's elements are just memory behind a pointer.
#pragma once

#include "rules/analysis/arrays/flow/Program.h"

namespace tma::copies {

using arrays::Call;
using clang::Expr;
using clang::QualType;
using clang::Stmt;

/// "vector", also for a class in a namespace within std; else empty.
llvm::StringRef libraryName(QualType Type);
/// A typedef of a class or its bases; null if there is none.
QualType memberType(QualType Class, llvm::StringRef Name);
std::vector<QualType> typeArguments(QualType Type);

bool isContainer(QualType Type);
bool isString(QualType Type);
/// A vector or a string.
bool hasCapacity(QualType Type);
bool isUnordered(QualType Type);
bool isMap(QualType Type);
bool isSmartPointer(QualType Type);
/// A pointer, an iterator or a view.
bool isHandle(QualType Type);
/// What a handle leads to; null if that is not known.
QualType pointeeOf(QualType Handle);
/// Whether something can be changed through it.
bool isMutableHandle(QualType Type);

/// That of a method's object, as it is written; null for other calls.
QualType objectType(const Call &Made);

/// Whether it may do more than change its arguments and call the functions that
/// its source names: run unknown code, or let another thread go on.
bool isOpaque(const Call &Made);
/// Whether it has a state of its own, as the C library's files and rand() do.
bool hasState(const Call &Made);
/// Whether it may throw or end the program, other than for lack of memory.
bool mayFail(const Call &Made);

/// Whether a call of capacity() only decides on a reserve() or a
/// shrink_to_fit().
bool onlyTunesCapacity(const Stmt *Asks, const arrays::Program &Code);

/// What a call does to an operand.
enum class Use {
  Reads,
  /// It adds elements, and those that are there stay as and where they are.
  Extends,
  Writes
};
/// \p Operand is the object or an argument.
Use useOf(const Expr *Operand, const Call &Made);
/// Whether it changes what \p Operand, a handle, leads to.
bool writesThrough(const Expr *Operand, const Call &Made);

} // namespace tma::copies

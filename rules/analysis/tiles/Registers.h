// The elements that a tile uses again and again. A compiler keeps one in a
// register only if it can tell that no store touches it, which it seldom can.
// We know from the guard, and say so by giving the element a variable.
#pragma once

#include "rules/analysis/nest/Temporaries.h"
#include "rules/analysis/tiles/TiledEdit.h"

namespace tma::analysis {

struct Register {
  /// As it is written, and all the places where.
  const clang::Expr *Value = nullptr;
  std::set<Span> Uses;
  bool IsWritten = false;
  /// It is loaded before this loop, and stored after.
  const Scheduled *Across = nullptr;
  /// The points within that loop that each have their own.
  std::vector<const Scheduled *> Points;
  /// The loop whose body uses it.
  const Node *Level = nullptr;
  std::string Name, Type;
};

/// For the statements within \p Loops, the last of which run over points.
std::vector<Register> registersFor(llvm::ArrayRef<const Scheduled *> Loops,
                                   const Temporaries &Locals, TiledEdit &Edit);

} // namespace tma::analysis

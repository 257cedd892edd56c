// Taking a variable's declaration out of loops.
#pragma once

#include "rules/analysis/copies/Waste.h"

namespace tma::copies {

/// The automatic variable, if \p S declares just one and is in a block.
const VarDecl *soleLocalOf(const Stmt &S, const arrays::Program &Code);

struct Hoisted {
  /// The loop that it goes ahead of.
  const Stmt *Host;
  /// As it is written before the name, without a const of its own.
  std::string Type;
  /// One that is free there. For a const variable, always a new one.
  std::string Name;
};

/// Goes outwards for as long as the loops fit. Renames the uses if it must.
std::optional<Hoisted> hoist(Cure &C, const VarDecl &Var,
                             llvm::function_ref<bool(const Stmt *)> Fits);

/// Puts statements in the place of a declaration.
bool replaceDeclaration(Cure &C, const VarDecl &Var, const std::string &New);

} // namespace tma::copies

// Making a reference of a variable that is a copy.
#pragma once

#include "rules/analysis/copies/Waste.h"

namespace tma::copies {

/// \p From is the expression for \p Original.
bool mayBeInTemporary(const Place &Original, const Expr *From);

/// Whether a type within \p Scope is written in terms of it, as by decltype.
bool isNamedInType(const clang::ValueDecl &D, const clang::Decl &Scope,
                   const arrays::Program &Code);

/// Whether the type allows it: a reference to it must act as a copy would.
bool isLendable(Cure &C, QualType Type, const Stmt *At);

/// Whether what is done with a copy could as well be done with its original.
bool isOnlyRead(Cure &C, const Uses &Done, const std::string &Name);

/// The same for a variable, which must also be of no interest to decltype.
bool isOnlyRead(Cure &C, const VarDecl &Var);

/// Whether nothing in \p Done changes \p Original, of which \p Name is a copy.
bool staysSame(Cure &C, const Place &Original, const Effects &Done,
               const std::string &Name);

/// The same for as long as \p Var is used. \p From names the original.
bool outlives(Cure &C, const Place &Original, const Expr *From,
              const VarDecl &Var);

/// Makes the declared type a reference; of a function, the result's.
bool addReference(Cure &C, const clang::DeclaratorDecl &D, bool IsConst = true);

/// All of it, for a local variable or a loop's.
bool lendVariable(Cure &C, const VarDecl &Var, const Place &Original,
                  const Expr *From);

/// The local variable that \p E names, if it is never used after that.
const VarDecl *usedLastBy(const Expr *E, Survey &Facts);

} // namespace tma::copies

// Ways to settle a test of a string or a character without calling the library.
#pragma once

#include "rules/analysis/chains/Chain.h"
#include "rules/analysis/conditions/Meaning.h"

namespace tma::chains {

/// Text to put around a part of a test.
struct Shortcut {
  const clang::Expr *Around;
  std::string Before, After;
  /// What it saves where the test holds, and where it fails.
  double CyclesIfHeld = 0, CyclesIfFailed = 0;
  /// Where it is not empty, the text that takes the part's place.
  std::string Instead;
};

/// For a condition without effects, where \p Known holds. \p Joint is the
/// `&&` or `||` of which it is an operand, or else a comma.
std::vector<Shortcut> shortcutsIn(const clang::Expr *Condition,
                                  clang::BinaryOperatorKind Joint,
                                  const conditions::Formula &Known,
                                  conditions::Interpreter &Meaning,
                                  const clang::FunctionDecl &Function);

/// Has the tests that each make a view of the same string use one variable, and
/// returns its declaration. Empty if they do not, or cannot.
std::string shareView(const Chain &Tests, llvm::MutableArrayRef<Shortcut> All,
                      const clang::FunctionDecl &Function);

} // namespace tma::chains

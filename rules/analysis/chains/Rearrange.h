// From an order of a chain's tests to text.
#pragma once

#include "rules/analysis/chains/Freedom.h"

#include <variant>

namespace tma::chains {

struct Arrangement {
  /// Indices of links, in their new order.
  std::vector<size_t> Links;
  /// Links that must first ask that this bound fails.
  std::map<size_t, const clang::BinaryOperator *> Bounds;
  std::vector<Shortcut> Shortcuts;
  /// A declaration that the tests need ahead of them.
  std::string Prologue;
  /// The new first test gets a __builtin_expect.
  bool HintsFirst = false;
};

/// The edits, or why the text does not allow them. Comments move with the test
/// that they stand above or behind.
std::variant<std::vector<Edit>, Note> rearrange(const Chain &Tests,
                                                const Arrangement &New,
                                                const clang::ASTContext &AST);

} // namespace tma::chains

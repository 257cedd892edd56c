// The public ways to a private member.
#pragma once

#include "clang/AST/DeclCXX.h"

namespace tma::analysis {

/// The call, such as `cols()`, of a const method that returns just the member.
std::optional<std::string> getterOf(const clang::FieldDecl &Field);

struct DataGetter {
  /// What follows the object: `data()`, or `operator()(0, 0)`.
  std::string Call;
  /// It gives the first element, not a pointer to it.
  bool GivesReference = false;
};

/// A method that leads to the first element behind a member that is a pointer
/// or a container. Only const ones count, unless \p IsMutable.
std::optional<DataGetter> dataGetterOf(const clang::FieldDecl &Field,
                                       bool IsMutable, bool ForWriting = false);

} // namespace tma::analysis

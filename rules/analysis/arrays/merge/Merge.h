// Makes one array of structs of arrays that are read at the same index.
#pragma once

#include "rules/analysis/arrays/flow/Family.h"

namespace tma::arrays {

/// The visits of different arrays at one scattered index; the most of them if
/// there are several such indices.
std::vector<Visit> parallelVisitsOf(const Site &Hot, Values &Vals);

/// Replaces the arrays throughout the program.
Outcome merge(llvm::ArrayRef<const Site *> Hot, Workspace &All);

/// The struct, and the names that go with it.
class MergedType {
public:
  /// One holder of each array; their order gives the roles their numbers.
  MergedType(llvm::ArrayRef<const Entity *> Members, const Stmt *User,
             Family &Arrays);

  /// Its definition, without a margin.
  std::string definition(const analysis::SourceText &Style) const;
  /// An element with these values, by role; an empty one is zero.
  std::string element(llvm::ArrayRef<std::string> Values) const;
  /// The value, with the cast that braces want for it.
  std::optional<std::string> converted(const Expr *Value, unsigned Role,
                                       Patch &Text) const;
  /// Whether its fields are in the order of the roles.
  bool keepsOrder() const { return llvm::is_sorted(Order); }

  /// As a type is written: with `struct` in C.
  std::string Name;
  std::string ArrayName;
  /// By role.
  std::vector<std::string> Fields;
  std::vector<clang::QualType> Types;

private:
  std::string typeOf(unsigned Role, llvm::StringRef Declared = "") const;

  const Program &Code;
  const clang::ASTContext &AST;
  /// The roles, in an order that leaves the least padding.
  std::vector<unsigned> Order;
};

} // namespace tma::arrays

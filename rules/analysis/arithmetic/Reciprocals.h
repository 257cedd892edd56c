// The code that divides integers without the divider.
#pragma once

#include "rules/analysis/arithmetic/Divisions.h"

namespace tma::arithmetic {

/// Most types have two methods. One has no branch, and for 32 bits vectorises;
/// the other has fewer steps between a usual dividend and its result.
enum class Goal { Throughput, Latency };

/// A type that holds a divisor, and what it takes to divide by it quickly.
class Reciprocal {
public:
  /// Defines it for \p User.
  Reciprocal(clang::QualType Type, Goal For, const clang::FunctionDecl &User,
             std::vector<Edit> &Edits);

  const std::string &type() const { return Name; }
  std::string of(llvm::StringRef Divisor) const;
  /// The same by way of a variable, which is only computed anew if it is stale.
  std::string of(llvm::StringRef Divisor, llvm::StringRef Kept) const;
  std::string divide(llvm::StringRef Dividend, llvm::StringRef By,
                     bool IsRemainder) const;

private:
  std::string Name;
  bool IsCxx;
};

/// A function of `x` and `d` that stands in for a division, in the notation of
/// Helpers.h.
struct Operation {
  std::string Stem, Purpose, Body;
  /// The reciprocal that it names, if any.
  std::string Needs;
  llvm::StringRef Inline = "INLINE";
};

/// Defines it for the types of \p D, and gives its name. In a callee that is a
/// template, other types go on dividing as they did.
std::string provide(const Operation &Helper, const Division &D, bool IsInCallee,
                    std::vector<Edit> &Edits);

} // namespace tma::arithmetic

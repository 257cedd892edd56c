// The atoms of polynomials: whatever is not a sum or a product.
#pragma once

#include "rules/analysis/symbolic/Place.h"

#include <deque>

namespace tma::analysis {

struct Symbol {
  enum SymbolKind {
    Counter,   ///< Of a loop in the code under analysis.
    Unknown,   ///< Anything; the operands are what it was computed from.
    Constant,  ///< A name for the number that is its operand.
    Stored,    ///< What Where holds, which the code does not change.
    Length,    ///< Of the container at Where.
    Min,       ///< Of its two operands.
    Max,       ///< Of its two operands.
    Select,    ///< `Operands[0] >= 0 ? Operands[1] : Operands[2]`.
    Quotient,  ///< As in C: towards zero.
    Remainder, ///< As in C.
    Wrapped,   ///< Its operand, reduced to the range of Type.
    Operator,  ///< Some other pure function of its operands, named by Name.
  };
  SymbolKind Kind;
  /// For Stored and Length, the indices of Where.
  std::vector<Polynomial> Operands;
  clang::QualType Type;
  Place Where;
  /// Of a counter, a constant or an operator.
  std::string Name;

  unsigned Id = 0;
  /// Whether it can differ between iterations.
  bool Varies = false;
};

/// The values that an integer type holds.
struct Range {
  Coefficient Least, Greatest;
  bool contains(const Range &Other) const {
    return Least <= Other.Least && Other.Greatest <= Greatest;
  }
};

/// Owns symbols, and gives equal ones the same address.
///
/// A 64-bit unsigned value is taken modulo 2^64, as the signed number nearest
/// to zero: `size_t(-1)` is -1, which is how it acts in a subscript. Wrapped
/// turns it into the huge number that a comparison sees.
class SymbolTable {
public:
  explicit SymbolTable(const clang::ASTContext &AST) : AST(AST) {}

  const Symbol *counter(llvm::StringRef Name, clang::QualType Type);
  Polynomial unknown(std::vector<Polynomial> From = {});
  Polynomial constant(llvm::StringRef Name, Coefficient Value,
                      clang::QualType Type);
  Polynomial stored(const Place &Where);
  Polynomial length(const Place &Container);
  Polynomial select(const Polynomial &Condition, const Polynomial &Then,
                    const Polynomial &Else);
  Polynomial wrapped(const Polynomial &Value, clang::QualType Type);
  Polynomial apply(Symbol::SymbolKind Kind, std::vector<Polynomial> Operands,
                   clang::QualType Type, llvm::StringRef Name = "");

  /// The same expression in a second, independent iteration.
  Polynomial primed(const Polynomial &Value);
  Conjunction primed(const Conjunction &Conditions);

  Range rangeOf(clang::QualType Type) const;
  /// What its kind and type alone say about a symbol.
  std::optional<Range> rangeOf(const Symbol &S) const;
  bool isWide(clang::QualType Type) const;

private:
  const Symbol *add(Symbol S);
  Polynomial intern(Symbol S);
  Polynomial at(Symbol::SymbolKind Kind, const Place &Where,
                clang::QualType Type);
  bool surelyFits(const Polynomial &Value, clang::QualType Type) const;

  const clang::ASTContext &AST;
  std::deque<Symbol> Symbols;
  std::vector<const Symbol *> Interned;
  llvm::DenseMap<const Symbol *, const Symbol *> Primes;
};

/// The invariant factors of terms that vary, the commonest first.
std::vector<const Symbol *> stridesIn(const Polynomial &Value);

/// With each Wrapped symbol replaced by its operand.
Polynomial unwrapped(const Polynomial &Value);

} // namespace tma::analysis

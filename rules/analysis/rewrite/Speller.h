// Writes places and polynomials as source text that is valid where a nest
// starts. Some cannot be written, such as a private member with no getter: the
// speller then notes the failure, and what it returns is not to be used.
#pragma once

#include "rules/analysis/nest/LoopNest.h"
#include "rules/analysis/rewrite/SourceText.h"

namespace tma::analysis {

class Speller {
public:
  Speller(const LoopNest &Nest, const SourceText &Text)
      : Nest(Nest), Text(Text) {}

  bool hasFailed() const { return Failed; }
  /// For the position in a range, once an edit gives it a variable.
  std::map<const Symbol *, std::string> Indices;

  std::string place(const Place &Where);
  std::string addressOf(const Place &Where);
  /// A pointer to the first element behind a pointer or in a container.
  std::string dataOf(const Place &Holder, bool ForWriting = false);

  /// `Condition >= 0`, with no subtraction that could wrap.
  std::string test(const Polynomial &Condition);
  /// The same with a counter on the left.
  std::string test(const Polynomial &Condition, const Symbol *Counter);
  /// For one that is known not to be negative, or has only signed symbols.
  std::string value(const Polynomial &Number);
  /// For a subscript: in 64 bits, wherever fewer could overflow.
  std::string index(const Polynomial &Number);
  /// \p Unit, an unsigned expression, times a number.
  std::string multiple(llvm::StringRef Unit, const Polynomial &Number);

  std::string cast(llvm::StringRef Type, llvm::StringRef Operand,
                   llvm::StringRef Keyword = "static_cast") const;
  /// As the user wrote it, without qualifiers.
  std::string typeOf(const clang::VarDecl &Var) const;
  /// In parentheses, unless it binds as tightly as a name does.
  std::string operand(const clang::Expr *E, const Touchups &Changes = {});

private:
  /// The type in which to compute; empty for that of the operands.
  using Arithmetic = llvm::StringRef;
  Arithmetic arithmeticFor(const Polynomial &Number) const;
  bool mayBeHuge(const Polynomial &Number) const;
  bool isAllWide(const Polynomial &Number) const;
  std::string sum(const Polynomial &Number, Arithmetic In);
  std::string symbol(const Symbol &S, Arithmetic In);
  std::string computed(const Symbol &S);
  std::string comparison(const Polynomial &Condition, bool GreaterFirst);
  std::string variable(const clang::VarDecl *Var);
  std::string select(const Place &Object, llvm::StringRef Member);
  bool isAccessible(const clang::FieldDecl &Field) const;
  std::string fail();

  const LoopNest &Nest;
  const SourceText &Text;
  bool Failed = false;
};

} // namespace tma::analysis

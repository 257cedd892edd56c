// What an expression has to do with the record, and which slot it stands for.
#pragma once

#include "rules/advice/Subject.h"
#include "rules/analysis/columns/Facts.h"

#include "clang/AST/ExprCXX.h"

namespace tma::analysis::columns {

/// For a record T. References and qualifiers do not count.
enum class Kind {
  None,
  Element,  ///< T
  Pointer,  ///< T *
  Iterator, ///< That of a std::vector<T>.
  Array,    ///< T[N], or T[N][M]
  Vector,   ///< std::vector<T>
  StdArray, ///< std::array<T, N>
  Span,     ///< std::span<T>
  Buffer,   ///< std::unique_ptr<T[]>
};

/// The slot of all containers of a kind; empty for what is none.
Slot slotOfAll(Kind Is);

/// The pointers to elements that have no name: in arrays, in containers, or
/// behind other pointers. They change together.
inline const Slot Unnamed = "unnamed pointers";

/// A seed, if the project defines that function or variable.
inline Slot definitionOf(const clang::Decl &D) {
  return "definition " + keyOf(D);
}

/// The name of a library's function; empty for one of the user's.
llvm::StringRef libraryName(const clang::FunctionDecl *Function);
bool isInLibrary(const clang::Decl &D);
/// The object of a call of a member function or a member operator.
const clang::Expr *objectOf(const clang::CallExpr &Call);

class Handles {
public:
  Handles(const clang::ASTContext &AST, const Subject &Record)
      : AST(AST), Record(Record) {}

  bool isRecord(const clang::DeclContext *Candidate) const;
  Kind kindOf(clang::QualType Type) const;
  Kind kindOf(const clang::Expr *E) const { return kindOf(E->getType()); }
  /// A pointer or an iterator.
  bool isCursor(const clang::Expr *E) const;
  /// Null unless \p E is a field of an element.
  const clang::MemberExpr *asField(const clang::Expr *E) const;

  /// Without parentheses, and what the compiler adds without changing a value.
  const clang::Expr *bare(const clang::Expr *E) const;
  /// The operand of std::move, std::forward or std::as_const; else null.
  static const clang::Expr *movedIn(const clang::Expr *E);

  /// Empty for what never changes: other types, null, a lone record and its
  /// address.
  Slot slotOf(const clang::Expr *E) const;
  /// For a function, that of its result.
  Slot slotOf(const clang::ValueDecl &D) const;
  /// For a container or its iterator; else empty.
  Slot slotOfType(clang::QualType Type) const;
  /// That of the element whose member this is.
  Slot slotBehind(const clang::MemberExpr &Member) const;
  static Slot thisOf(const clang::FunctionDecl &Method);
  /// An element of an array has its address in that array. A reference's has a
  /// slot of its own, which leads back to all that the reference is bound to.
  static Slot addressOf(const Slot &Element);
  static bool isReference(const Slot &S);
  /// The slot that an expression has to itself, for want of a better one.
  Slot own(const clang::Expr *E) const;

  /// The record in this unit, once a type has been found to be it.
  mutable const clang::RecordDecl *Tag = nullptr;
  /// The function that `this` belongs to.
  const clang::FunctionDecl *Method = nullptr;
  /// Variables that have no slot, but that of an array which they index.
  llvm::DenseMap<const clang::ValueDecl *, Slot> Borrowed;
  /// Copies of elements that could as well be references.
  llvm::DenseSet<const clang::ValueDecl *> Views;

private:
  Slot slotOfElement(const clang::Expr *E) const;
  Slot slotOfPointer(const clang::Expr *E) const;
  Slot slotOfCall(const clang::CallExpr &Call) const;
  Slot slotOfPointee(const clang::Expr *Pointer) const;

  const clang::ASTContext &AST;
  const Subject &Record;
  mutable llvm::DenseMap<const clang::Decl *, bool> IsRecord;
};

} // namespace tma::analysis::columns

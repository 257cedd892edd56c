// The code that goes through the fields of a record in the order of their
// declarations: initialisers, constructors and structured bindings.
#pragma once

#include "rules/advice/Finding.h"

#include "clang/AST/ASTContext.h"

namespace tma::analysis {

struct FieldList {
  enum class Form {
    /// `{1, 2}`, which may leave out the last fields.
    Braces,
    /// `[A, B]`, `emplace_back(1, 2)`, or braces that are left out.
    Positions,
    /// `: A(1), B(2)`, or `{.A = 1, .B = 2}` in C++.
    Names,
  };
  struct Item {
    unsigned Field = 0;
    /// Invalid if it is not written.
    clang::SourceRange Text;
    /// Null if nothing is evaluated.
    const clang::Expr *Value = nullptr;
    /// It has a designator of C, which may come in any order.
    bool IsDesignated = false;
    /// It is several values whose braces are left out.
    bool LacksBraces = false;
  };

  Form Kind = Form::Braces;
  clang::SourceLocation Where;
  /// By field.
  std::vector<Item> Items;
  /// The template instantiation that it is in, if any.
  const clang::NamedDecl *Instantiation = nullptr;
  /// Why it cannot be rewritten; else empty.
  std::string Problem;
};

struct FieldLists {
  std::vector<FieldList> Lists;
  /// Where instantiations of templates have such lists for other types.
  std::vector<clang::SourceLocation> OfOtherTypes;
  /// Where templates that name the record have lists of unknown types.
  std::vector<clang::SourceLocation> Undecided;
};

/// Those of \p Record, which may be null, and of its instantiations.
FieldLists fieldListsOf(const clang::RecordDecl *Record,
                        const clang::ASTContext &AST);

} // namespace tma::analysis

// The declarations of a record's fields as text that can be put in any order.
#pragma once

#include "rules/analysis/layout/Sequence.h"
#include "rules/analysis/rewrite/SourceText.h"

namespace tma::analysis {

/// Adds a change whose text already has the changes that lie within it.
void supersede(Touchups &Changes, Span Where, std::string New);

class FieldText {
public:
  explicit FieldText(const clang::RecordDecl &Record);

  /// Why the fields cannot be moved.
  const std::optional<Note> &problem() const { return Problem; }
  /// Whether a directive stands among them. They then keep to their sections.
  bool hasDirectives() const { return HasDirectives; }
  /// Fields with no other declaration or directive between them share a number.
  unsigned sectionOf(unsigned Field) const;
  /// Adds the pairs in which one declaration names something of the other.
  void addOrderOfNames(KeptOrder &Kept) const;
  /// Whether the field shares its declaration with the one before it, for good.
  bool isTiedToPrevious(unsigned Field) const;

  /// \p Order lists the indices of the fields.
  void reorder(llvm::ArrayRef<unsigned> Order, Touchups &Changes) const;

private:
  struct Token {
    clang::tok::TokenKind Kind;
    Span Where;
    bool IsInDirective = false;
  };
  /// `int A, *B;`
  struct Declaration {
    std::vector<const clang::FieldDecl *> Fields;
    /// The comments above it start at Above, and those after it end at After.
    unsigned Above = 0;
    Span Code;
    unsigned After = 0;
    /// One for each field; none if it cannot be taken apart.
    std::vector<Span> Declarators;
    unsigned Section = 0;
  };

  void lex(Span Body);
  size_t tokenAt(clang::SourceLocation Loc) const;
  bool addDeclaration(const clang::FieldDecl &Field);
  void findDeclarators(Declaration &D) const;
  void findComments();
  bool startsLine(unsigned Offset) const;
  Span extentOf(unsigned Section) const;
  std::string print(llvm::ArrayRef<unsigned> Fields, unsigned Section,
                    const Touchups &Changes) const;
  std::string print(const Declaration &D, llvm::ArrayRef<unsigned> Fields,
                    const Touchups &Changes) const;

  const clang::RecordDecl &Record;
  const clang::ASTContext &AST;
  SourceText Text;
  std::vector<Token> Tokens;
  std::vector<Declaration> Declarations;
  /// By field.
  std::vector<size_t> DeclarationOf;
  bool HasDirectives = false;
  std::optional<Note> Problem;
};

} // namespace tma::analysis

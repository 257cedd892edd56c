// What the code that is generated for a record must know about it.
#pragma once

#include "rules/advice/Finding.h"

#include "clang/AST/Decl.h"

#include <set>

namespace tma::analysis::columns {

struct FieldShape {
  std::string Name;
  /// The declaration as written, around the name: "float " and "[DIM]".
  std::string Before, After;
  bool IsArray = false;
  bool IsBool = false;
  bool IsBitField = false;
  /// Copying it is as cheap as moving it.
  bool IsTrivial = true;
};

/// How the file that defines the record is laid out.
struct FileStyle {
  std::string Margin, Indent = "    ", LineEnd = "\n";
  bool BracesOnOwnLine = false;
  bool StarsLeanLeft = false;
  /// An empty line follows the record.
  bool IsSpacedOut = true;
};

struct Shape {
  /// The ways to make a record from the values of its fields.
  enum class Assembly { Braces, Assignments, Constructor };

  /// The identifier, and the type as code beside its definition names it.
  std::string Name, Spelling;
  std::vector<FieldShape> Fields;
  bool IsCxx = false;
  bool HasInline = true;
  /// For functions that a compiler would otherwise report as unused.
  std::string MaybeUnused;
  /// All bits zero is what value-initialisation gives.
  bool StartsAsZero = true;
  bool HasPrivateParts = false;
  Assembly Assemble = Assembly::Assignments;
  FileStyle Style;
  /// In the file of the definition: the line on which that or its comment
  /// starts, the ends of the lines with its brace and its semicolon.
  unsigned Start = 0, AfterBrace = 0, End = 0;

  bool isTrivial() const;
};

/// Why the fields of a record cannot be stored apart, whatever is done with it.
std::optional<Note> whyInseparable(const clang::RecordDecl &Record);

/// For a record that is separable.
Shape shapeOf(const clang::RecordDecl &Record);

} // namespace tma::analysis::columns

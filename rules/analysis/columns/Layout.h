// A grouping of a record's fields into columns, and the names that go with it.
#pragma once

#include "rules/analysis/columns/Shape.h"

#include <map>

namespace tma::analysis::columns {

enum class Grouping {
  EachField,    ///< A column for each field.
  ColdTogether, ///< One for each hot field, and one for all the others.
  HotAndCold,   ///< One for the hot fields, and one for the others.
};

/// What is generated: stand-ins for the types that hold or refer to elements,
/// and free functions.
enum class Part {
  ConstRef,
  Ref,
  ConstPtr,
  Ptr,
  ConstSpan,
  Span,
  Buffer,
  Array,
  Vector,
  Functions
};

/// Whether the elements cannot be changed through it.
bool isConst(Part Which);
/// Whether its own constness is that of its elements.
bool ownsElements(Part Which);
Part pointerOf(Part Owner, bool IsConst = false);
Part referenceOf(Part Owner);

struct Column {
  std::string Name;
  std::vector<const FieldShape *> Fields;
  /// The struct that it is an array of; empty if it holds its field bare.
  std::string Struct;
};

class Layout {
public:
  /// \p Taken has the identifiers that a new name must avoid. A std::vector
  /// cannot hold arrays and packs bools, so \p InVectors puts those in structs.
  Layout(const Shape &Record, Grouping How, const std::set<std::string> &Hot,
         const std::set<std::string> &Taken, bool InVectors);

  /// "x[I]" or "cold[I].name", given "[I]".
  std::string access(llvm::StringRef Field, llvm::StringRef Subscript) const;
  /// "float *x", given "*x".
  std::string declare(const Column &Of, llvm::StringRef Declarator) const;
  /// The name of a field in the struct of its column.
  static std::string memberName(const Column &Of, const FieldShape &Field);
  /// Only then can pointers to columns point to the fields of a lone record.
  bool isFlat() const;

  /// "ParticleRef" or "particle_ref_t", given "Ref".
  std::string typeName(llvm::StringRef Suffix) const;
  std::string typeName(Part Which) const;
  /// "particle_get", given "get".
  std::string functionName(llvm::StringRef Verb) const;
  /// For a parameter or a local, so that it hides nothing.
  std::string localName(llvm::StringRef Stem) const;

  const Shape &Record;
  /// The first is a hot one.
  std::vector<Column> Columns;

private:
  std::string unused(std::string Name) const;

  const std::set<std::string> &Taken;
};

/// The words that the generated code would like to use for its locals.
llvm::ArrayRef<llvm::StringRef> localStems();

} // namespace tma::analysis::columns

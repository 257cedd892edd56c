// Puts a run-time test around new code.
#pragma once

#include "rules/analysis/nest/Extents.h"
#include "rules/analysis/rewrite/Speller.h"

namespace tma::analysis {

class Guard {
public:
  Guard(const LoopNest &Nest, SourceText &Text, Span Whole)
      : Nest(Nest), Text(Text), Spell(Nest, Text), Whole(Whole) {}

  /// Each adds to the test, or returns false if that cannot be written.
  bool add(const Preconditions &Needs);
  bool add(const Separations &Apart);

  bool isEmpty() const {
    return Conditions.empty() && Ranges.empty() && Loops.empty();
  }
  /// What it tests, in words.
  std::string describe() const;

  /// One statement. Without \p Else, nothing runs if the test fails.
  std::string around(llvm::StringRef Then, llvm::StringRef Else);

  /// For a header that the test needs.
  std::vector<Edit> Includes;

private:
  struct Bytes {
    std::string Begin, End;
  };
  Bytes bytesOf(const Extent &Touched, const Polynomial &Row);
  Bytes declare(const Extent &Touched);
  std::string address(llvm::StringRef Pointer) const;
  const Symbol *rowCounter(unsigned Which, const Polynomial &End);
  void addRowLoop(const Symbol *Row, const Polynomial &Begin,
                  const Polynomial &End, llvm::StringRef Test);
  void addAscending(const Extent &Table);
  void addMerge(const Extent &First, const Extent &Second);
  const std::string &flag();

  const LoopNest &Nest;
  SourceText &Text;
  Speller Spell;
  Span Whole;
  std::string AddressType;
  std::string Flag;
  std::string RowNames[2];

  /// In this order: conditions, declarations, ranges, loops.
  std::vector<std::string> Conditions, Declarations, Ranges, Loops;
  std::vector<std::string> Sizes, Overlaps;
};

} // namespace tma::analysis

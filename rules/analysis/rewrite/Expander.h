// Writes the new homes of expanded variables.
#pragma once

#include "rules/analysis/nest/Temporaries.h"
#include "rules/analysis/rewrite/Speller.h"

namespace tma::analysis {

class Expander {
public:
  Expander(const LoopNest &Nest, SourceText &Text, Speller &Spell, Span Whole)
      : Nest(Nest), Text(Text), Spell(Spell), Whole(Whole) {}

  /// Comes first. Adds a change for each use of the variables.
  /// \p Tile gives the arrays its shape; without it, they follow the root loop.
  struct Shape {
    /// What goes between the outermost brackets: `4][8`, `i - i0][j - j0`.
    std::string Lengths, Indices;
  };
  llvm::Error prepare(llvm::ArrayRef<Expansion> All, Touchups &Changes,
                      const std::optional<Shape> &Tile = std::nullopt);

  bool hasArrays() const { return !ArrayIndex.empty(); }
  /// Whether the root loop runs in strips as long as the arrays.
  bool hasStrips() const { return !StripBegin.empty(); }

  std::vector<std::string> declarationsAt(const Node *Level) const;
  /// Its text, with a declaration of expanded variables turned into
  /// assignments.
  llvm::Expected<std::string> statement(const Node &N, const Touchups &Changes);
  /// Of a copy of the root loop.
  std::string headerInStrip() const;
  /// Other bounds for such a copy, confined to the strip.
  Conjunction inStrip(const Conjunction &Bounds) const;
  std::string inStrips(llvm::StringRef Body);

private:
  llvm::Error prepareArrays();
  llvm::Error rename(const Expansion &Each, Touchups &Changes);
  std::string homeOf(const Expansion &Each);
  llvm::Expected<std::string> initialValue(const clang::VarDecl &Var,
                                           const Touchups &Changes) const;

  const LoopNest &Nest;
  SourceText &Text;
  Speller &Spell;
  Span Whole;
  llvm::ArrayRef<Expansion> Expansions;
  llvm::DenseMap<const clang::VarDecl *, std::string> ArrayNames;
  std::string ArrayLength, ArrayIndex;
  std::string StripBegin, StripEnd;
};

} // namespace tma::analysis

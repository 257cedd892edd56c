// What all tilings have in common. The root runs in whole tiles for as long as
// it can, and the original loop does what is left. If the guard fails, that is
// everything, so one copy of the old code is both the edge and the fallback:
//
//   int i0 = 0;
//   if (guard)
//     for (; i0 < n - 3; i0 += 4) { ... }
//   for (int i = i0; i < n; i++) { the old body }
#pragma once

#include "rules/analysis/rewrite/Headers.h"
#include "rules/analysis/rewrite/NestEdit.h"

namespace tma::analysis {

/// A new loop: what it runs, for the proof, and how it is written.
struct TileLoop : Pass {
  enum RoleKind {
    Blocks, ///< Over groups of tiles.
    Tiles,
    Points, ///< Over the iterations in one tile.
    Bulk,   ///< The iterations of an inner loop that all points have.
    Edge,   ///< Those before or after the bulk, with the loop's old body.
    Setup,  ///< No loop: the declarations that the next ones need, as a header.
  };
  RoleKind Role = Bulk;
  /// Its header, and the start of its body.
  std::string Header, Opening;
  /// What the statements within need first, once the points are known.
  std::string PerPoint;

  /// Of points: how many, the first, and the place of one in its tile.
  unsigned Size = 0;
  const Symbol *First = nullptr;
  std::string Offset;
  /// Of a bulk or of tiles: the test that it is not empty, itself empty if none
  /// is needed.
  std::optional<std::string> RunsIf;
};

inline const TileLoop &tileLoopOf(const Scheduled &Loop) {
  return static_cast<const TileLoop &>(*Loop.Runs);
}

class TiledEdit : public NestEdit {
public:
  explicit TiledEdit(const LoopNest &Nest)
      : NestEdit(Nest), Spell(Nest, Text) {}

  /// Comes first.
  llvm::Error check(const LoopSet &Crossed);
  /// The position in a range has no name that a new bound could use.
  bool canSpellBoundsOf(const Node &Loop) const;
  /// Refuses a loop that cannot be cut at any of its iterations. A range-based
  /// one gets an index.
  llvm::Expected<Course> courseOf(const Node &Loop);

  bool hasNewIndex(const Node &Loop) const {
    return Spell.Indices.contains(Loop.Loop->Counter);
  }
  /// Those of its counter.
  std::string nameOf(const Node &Loop) const;
  std::string typeOf(const Node &Loop) const;
  /// For a loop with a new index: `auto &row = rows[row_i];`.
  std::string element(const Node &Loop);
  /// The loop's old body under a new header.
  std::string underHeader(const Node &Loop, llvm::StringRef Header,
                          Touchups Changes = {});

  /// A new variable of the counter's type, with a name like the counter's.
  const Symbol *variableLike(const Node &Loop, llvm::StringRef Suffix);
  std::string declaration(const Node &Loop, const Symbol *Variable,
                          llvm::StringRef Value) const;
  std::string header(const Node &Loop, llvm::StringRef Start,
                     llvm::StringRef Test) const;
  TileLoop &add(TileLoop New) { return Loops.emplace_back(std::move(New)); }
  /// The whole tiles in a range. \p First ends on what is left over.
  TileLoop &tiles(const Node &Loop, const Course &Range, const Symbol *First,
                  unsigned Size);
  TileLoop &points(const Node &Loop, const Symbol *First, unsigned Size);

  /// Checks the order, and puts its code before the original loop, which then
  /// starts at \p Rest.
  llvm::Expected<Fix> finish(const Schedule &Order, const Symbol *Rest,
                             llvm::StringRef Code, llvm::StringRef Purpose);

  Speller Spell;

private:
  bool addIndex(const Node &Loop);

  std::deque<TileLoop> Loops;
};

/// The first value that a limit keeps the counter from.
Polynomial endOf(const Polynomial &Limit, const CountedLoop &Loop);

} // namespace tma::analysis

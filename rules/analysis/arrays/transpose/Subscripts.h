// Gives each subscript of a flat matrix its new index, in the best of three
// ways that can be shown to be right:
//
//   a[i * cols + j]  ->  a[j * rows + i]                    if 0 <= j < cols
//   a[i * cols + j]  ->  a[column_major(i, j, rows, cols)]  which tests that
//   a[k]             ->  a[k % cols * rows + k / cols]
#pragma once

#include "rules/analysis/arrays/transpose/Address.h"
#include "rules/analysis/arrays/transpose/Shapes.h"
#include "rules/analysis/arrays/transpose/Transpose.h"

namespace tma::arrays {

/// The names of an array's two sizes, at some place.
struct Dimensions {
  Spelling Rows, Columns;
  Level Macro;
};

/// Whether nothing in the program calls it.
bool isUncalled(const clang::FunctionDecl *Function, const Program &Code);

class Subscripts {
public:
  Subscripts(Family &Arrays, const Entities &Interior)
      : Arrays(Arrays), Code(Arrays.Code), Vals(Arrays.Vals), Text(Arrays.Text),
        Interior(Interior), Sizes(Vals) {}

  /// False, with a blocker, if one of them cannot be rewritten. A pointer that
  /// is computed but never used counts as an element.
  bool plan(llvm::ArrayRef<const Expr *> Elements);
  bool write(Transposed &Done);

  /// These need plan(), which learns the shapes.
  std::optional<Dimensions> dimensionsAt(const Stmt *At, const Expr *Array,
                                         Level Macro = {});
  bool haveOneShape(const Expr *A, const Expr *B);
  /// Whether the address that \p Offset computes has been rewritten.
  bool covers(const Expr *Offset) const;

private:
  enum class Way { Linear, Spelled, Tested, Divided, Assumed };
  struct Piece {
    enum PieceKind {
      Turned,
      /// `&a[row * columns]` in an accessor, which now gives a column.
      Accessor,
      /// An argument that is a stride, and is now the other one.
      Stride,
      /// The subscript of an accessor's result, which changes places with
      /// Other.
      Exchanged,
    };
    PieceKind Kind = Turned;
    const Expr *Other = nullptr;
    Formula Sum;
    /// For the number of rows, at each level of Patch::levelsOf().
    std::vector<Spellings> Rows;
    bool IsWide = false;
  };
  struct Planned {
    Way How;
    /// Those of the ways that rewrite only the subscript.
    Piece Own;
    std::vector<Spellings> Columns;
    Spellings Row, Column;
  };
  struct State {
    Cuts Shapes;
    llvm::MapVector<const Expr *, Piece> Pieces;
    llvm::MapVector<const Expr *, Planned> Elements;
  };
  struct Attempt {
    Way How;
    bool NeedsRow;
    bool StrideAloneIsRow = false;
    /// Callers may pass the number of rows in the place of the stride.
    bool ChangesStride = false;
  };

  // Subscripts.cpp
  bool planAll(llvm::ArrayRef<const Expr *> Elements);
  bool planOne(const Expr *Element, bool NeedsRow);
  bool tryIn(const Expr *Element, const Frame &In, Attempt Try, State &Next);
  bool fits(const Expr *Element, const Address &Found, const Shape &Form,
            const Frame &In, Attempt Try, State &Next);
  bool fitsPiece(const Formula &Sum, const Address &Found, const Shape &Form,
                 Attempt Try, State &Next);
  bool isInRange(const Expr *Element, const Address &Found, const Shape &Form,
                 const Frame &In);
  bool nameIn(std::vector<Spellings> &Names, const Formula &Sum,
              const Address &Found, const Shape &Form, bool OfRows);
  std::vector<Spelling> namesOf(const Shape &Form, bool OfRows,
                                const Naming::Where &Place, Framed Array);
  const Entity *sharedCarrier() const;
  bool renameStrides();
  bool planPattern(const Expr *Element);

  // WriteSubscripts.cpp
  bool writePiece(const Piece &Each);
  bool writeArguments(const Piece &Each, const Spelling *Rows);
  bool writeElement(const Expr *Element, const Planned &Each);
  std::optional<std::string> linear(const Piece &Each, const Spelling &Rows,
                                    Level In);
  std::optional<std::string> sumOf(const Formula &Sum, Term::TermKind Kind,
                                   Level In, bool AsOperand = false);
  std::optional<std::string> tested(const Expr *Element, const Planned &Each,
                                    const Dimensions &Names);
  std::string helperFor(const Expr *Element, Level In);
  void writeHelpers();
  /// The names that all copies of a piece agree on; null if some copy is none.
  const Spelling *agreed(const Expr *Root, size_t Depth, bool OfRows,
                         Spellings &Common);

  Family &Arrays;
  const Program &Code;
  Values &Vals;
  Patch &Text;
  const Entities &Interior;
  Lengths Sizes;
  Entities Untouchable;
  State Now;
  /// How far the best attempt at the last element got.
  std::string Why;

  struct Helper {
    std::string Name;
    Region Before;
    const Expr *User;
    bool Checks = false;
  };
  std::map<std::string, Helper> Helpers;
};

} // namespace tma::arrays

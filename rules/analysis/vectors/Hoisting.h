// Moves what a nest loads again and again into locals ahead of it: members,
// bounds, invariant calls, the pointers behind containers and accessors, and
// accumulators. The caller must already have kept apart whatever may overlap.
//
// The parts: Hoisting.cpp (values), HoistElements.cpp and HoistStores.cpp.
#pragma once

#include "rules/analysis/rewrite/NestEdit.h"
#include "rules/analysis/vectors/NewText.h"

#include "clang/AST/ExprCXX.h"

namespace tma::analysis {

struct Local {
  enum RoleKind { Value, Pointer, Accumulator };
  RoleKind Role = Value;
  std::string Init;
  clang::QualType Type;
  /// Where a pointer points, or what an accumulator stands in for.
  Place Target;
  /// The variable or member that it is a copy of, if any.
  const clang::DeclaratorDecl *Copies = nullptr;
  std::string Name;
  /// Set for an accumulator that a run may not write at all: its first value.
  std::string Before;
  bool IsRestrict = false;
};

/// The variable or member that it names, or that it is an element of.
const clang::DeclaratorDecl *declarationOf(const clang::Expr *E);
/// The array behind a pointer or in a container, with the index 0.
Place arrayOf(const Place &Where);
/// Whether it is an element of such an array, the same one throughout.
bool isElement(const Place &Where);

class Hoisting {
public:
  /// With \p AllApart, no two arrays overlap, so pointers can be `restrict`.
  /// Otherwise only that moves which the compiler has to load again.
  Hoisting(NestEdit &Edit, bool AllApart);

  std::vector<Local> Locals;
  Touchups Changes;
  /// Declarations that the changes leave without a use, and remove.
  llvm::SmallPtrSet<const clang::Stmt *, 4> Dropped;
  /// What stood in the compiler's way. With `restrict` or a pragma, it would
  /// see to the first two by itself.
  enum CauseKind { Reload, Accumulation, RepeatedCall, UnclearIndex };
  struct Cause {
    Note Seen;
    CauseKind Kind;
  };
  std::vector<Cause> Causes;

  /// Whether it has one value throughout, and could be computed ahead in any
  /// case.
  bool isFixed(const clang::Expr *E);
  /// Whether the new code gets at it through a `restrict` pointer.
  bool restricts(const Place &Where) const;
  bool restricts() const {
    return llvm::any_of(Locals, std::mem_fn(&Local::IsRestrict));
  }

private:
  struct Seen {
    const Evaluation *Of = nullptr;
    llvm::ArrayRef<Access> Made;

    explicit operator bool() const { return Of; }
    const Place &target() const { return Of->Gives.Target; }
  };
  Seen seen(const clang::Expr *E) const;
  std::optional<Span> spanOf(const clang::Expr *E) const;
  bool isReplaced(unsigned Offset) const;
  bool isSteady(const clang::Expr *E);
  bool isOverwritten(const Access &Read);
  bool isHarmless(const clang::Expr *E) const;
  bool makeComputable(const clang::Expr *E);
  bool mayShareMemory(clang::QualType A, clang::QualType B) const;
  /// A store of the nest that, for all the compiler knows, changes such a type.
  const Access *storeOver(clang::QualType Type) const;
  bool isReloaded(const clang::Expr *E, bool ThroughPointer = false);
  void addCause(const clang::Expr *E, CauseKind Kind,
                const llvm::Twine &Message);
  void noteReload(const clang::Expr *E, const Access &Store);
  void noteWrapping(const clang::Expr *E);
  /// The name of the local, which may be there already.
  std::string add(Local New, llvm::StringRef NamedAfter);

  void visit(const clang::Stmt *S);
  bool hoistValue(const clang::Expr *E);
  void dropUnused();
  void promote(const Access &Write);
  /// Whether the new text may still get at it by another way than its local.
  bool hasOtherRoute(const Place &Where) const;

  // Arrays.
  bool hoistSubscript(const clang::ArraySubscriptExpr &E);
  bool hoistContainer(const clang::CallExpr &Call);
  bool hoistAccessor(const clang::CallExpr &Call);
  bool hoistMacro(const clang::Expr &E);
  bool canDrop(const clang::Expr *E);
  /// The element that \p E gets at, as a subscript of a local pointer.
  std::optional<std::string> throughPointer(const clang::Expr &E,
                                            const Place &Element,
                                            clang::QualType Type,
                                            llvm::StringRef NamedAfter);
  std::optional<std::string> offsetFrom(const Place &Base, const Place &Element,
                                        const Occasion &When);
  std::optional<Local> firstElementOf(const clang::CallExpr &Call);
  std::optional<Local> dataFor(const Place &Element, clang::QualType Type,
                               const Occasion &When);
  bool mayWrap(const Place &Element) const;
  void markRestrict();

  NestEdit &Edit;
  const LoopNest &Nest;
  SourceText &Text;
  bool AllApart;
  std::vector<const Access *> Accesses;
  std::vector<const clang::VarDecl *> Assigned;
  llvm::SmallPtrSet<const clang::Expr *, 8> Copied;
};

} // namespace tma::analysis

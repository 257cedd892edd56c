// The steps that every edit of a nest takes, whatever its new order is. An
// error is a Refusal.
#pragma once

#include "rules/analysis/nest/Legality.h"
#include "rules/analysis/rewrite/Guard.h"

namespace tma::analysis {

/// Refuses a nest whose text cannot be taken apart: a part of it is in a macro,
/// or a macro drops a use of a local, as assert does with NDEBUG.
llvm::Error checkSeparable(const LoopNest &Nest, const SourceText &Text,
                           Span Whole);

/// The functions are in the order in which to call them.
class NestEdit {
public:
  explicit NestEdit(const LoopNest &Nest)
      : Nest(Nest), Root(Nest.root()),
        Text(Nest.AST, isa<clang::CompoundStmt>(Root.Source)
                           ? *Root.Children.front()->Source
                           : *Root.Source),
        Needs(Nest), Accesses(accessesOf(Nest)),
        Apart(std::in_place, Nest, Accesses, Needs) {}

  /// Whether the headers of the root and of these loops may move.
  llvm::Error checkLoops(const LoopSet &Crossed);
  /// Sets Whole to the root, or to \p Part of it. Refuses macros, directives
  /// and pragmas.
  llvm::Error checkText(std::optional<Span> Part = std::nullopt);
  /// Sets Agreed and HasFallback.
  llvm::Error checkOrder(const Schedule &Order);
  /// The test for all that is needed by now. Gives Result its safety.
  llvm::Expected<Guard> guard();
  void replaceNest(llvm::StringRef Code, bool IsOneStatement);

  const LoopNest &Nest;
  const Node &Root;
  SourceText Text;
  Preconditions Needs;
  std::vector<PlacedAccess> Accesses;
  /// Made anew by checkOrder(), as Accesses may have changed.
  std::optional<Separations> Apart;
  Span Whole;
  Terms Agreed;
  /// Without one, the guard only skips a nest that has nothing to do.
  bool HasFallback = false;
  Fix Result;

private:
  void rate(const Guard &Test, bool AssumesApart);
  bool needsBraces(bool IsOneStatement) const;
};

} // namespace tma::analysis

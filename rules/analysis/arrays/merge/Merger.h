// Writes the edits for bundles that are known to move in lockstep.
//
// The parts: Merge.cpp (uses), MergeSteps.cpp and MergeDeclarations.cpp.
#pragma once

#include "rules/analysis/arrays/merge/Bundles.h"
#include "rules/analysis/arrays/merge/Merge.h"

namespace tma::arrays {

class Merger {
public:
  Merger(Family &Arrays, const Bundles &Found, const MergedType &Record)
      : Arrays(Arrays), Code(Arrays.Code), Text(Arrays.Text), Found(Found),
        Record(Record) {}

  bool run();

private:
  // Merge.cpp
  std::string nameOf(const Entity &Holder) const;
  std::string fieldOf(const Expr *Array) const;
  bool rename(const Expr *Mention);
  bool rewrite(const Use &Each);
  bool rewriteElement(const Use &Each);
  bool rewriteRange(const Use &Each);
  bool rewriteAlgorithm(const Use &Each);
  void dropRepeated(const Use &Each);

  // MergeSteps.cpp
  bool rewrite(const Step &Taken);
  bool haveOneLength(const Step &Taken);
  bool rewriteAllocation(const Step &Taken);
  bool rewriteBytes(const Step &Taken);
  bool rewritePush(const Step &Taken);
  std::optional<std::string> fillOf(const Step &Taken);
  bool remove(const Move &Each);

  // MergeDeclarations.cpp
  bool rewrite(const Bundle &Together);
  bool rewrite(llvm::ArrayRef<const clang::DeclaratorDecl *> Together,
               const Entity &Leader);
  std::optional<std::string>
  declarationOf(llvm::ArrayRef<const clang::DeclaratorDecl *> Together,
                const Entity &Leader);
  std::string
  initializerOf(llvm::ArrayRef<const clang::DeclaratorDecl *> Together);
  bool
  replaceDeclarators(llvm::ArrayRef<const clang::DeclaratorDecl *> Together,
                     const std::string &New);
  void removeInitializers(const Bundle &Together);
  bool define();

  Family &Arrays;
  const Program &Code;
  Patch &Text;
  const Bundles &Found;
  const MergedType &Record;
  /// The items that leave their lists, with the commas beside them.
  std::vector<Region> Unlisted;
};

/// The type of a holder, with another type of element.
std::string containerOf(const Entity &Holder, llvm::StringRef Element);

} // namespace tma::arrays

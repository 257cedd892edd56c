// The few lines that a file needs at its top to have a loop compiled for wider
// vectors than the build's, and still run on any CPU and build anywhere.
#pragma once

#include "rules/advice/Site.h"
#include "rules/analysis/rewrite/SourceText.h"

namespace tma::analysis {

enum class Version {
  AsBuilt,
  /// The build's vectors, but with the cost model of GCC's -O3.
  Optimized,
  Avx2,
  /// With Avx2 to fall back on.
  Avx512,
};

/// Collects what goes after the #includes ahead of a function.
class Preamble {
public:
  Preamble(const Site &In, const SourceText &Text);

  /// In C++, the name of a function that runs a lambda in that version. In C,
  /// that of an attribute for a static function.
  std::string add(Version Wanted);
  /// The name of a macro that declares a loop's iterations independent.
  std::string addIndependence();
  /// AVX-512 brings fused multiply-adds, which round differently. This keeps
  /// them out of \p Code, or returns false.
  bool forbidFusing(const clang::Stmt *Code, bool ByOldGcc);

  /// Where the outermost declaration around the function starts, with its
  /// comments. Nothing if that is in another file.
  std::optional<unsigned> top() const { return Top; }
  void writeTo(std::vector<Edit> &Edits) const;

private:
  Edit insertion(llvm::StringRef Lines) const;
  void addOnce(llvm::StringRef Mark, llvm::StringRef Code);

  const clang::ASTContext &AST;
  const SourceText &Text;
  std::optional<unsigned> Top;
  bool IsAfterIncludes = false;
  bool IsInMainFile;
  std::vector<std::string> Parts;
};

/// Whether a pragma lets the compiler choose the order of a floating-point sum,
/// which then depends on the width of the vectors.
bool sumsInAnyOrder(const clang::Stmt *Code, const clang::ASTContext &AST);

/// Whether the function has versions already, by this rule or the user's own.
bool hasVersions(const Site &Loop);

} // namespace tma::analysis

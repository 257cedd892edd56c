#pragma once

#include "advisor/project/Rebuild.h"
#include "advisor/project/rebuild/Method.h"

namespace tma {

/// Builds one project, by the method that comes closest to the user's binaries.
class Builder {
public:
  using Preparation = llvm::function_ref<llvm::Error(View &)>;

  /// Without \p Given, it looks for a method.
  Builder(Project P, Method Given)
      : P(std::move(P)), Chosen(std::move(Given)) {}

  llvm::Expected<Variant> baseline(llvm::ArrayRef<std::string> Files);
  llvm::Expected<Variant> rebuild(const FileContents &Edits);
  llvm::Expected<Variant> recompile(llvm::ArrayRef<std::string> Units,
                                    Preparation Prepare);

  /// Brings the binaries up to date in a view that already has the edits.
  llvm::Error update(View &Files, const FileContents &Edits);

  bool isAffectedBy(const FileContents &Edits) const;
  bool reproducesBinaries() const { return Reproduces; }
  const Project &project() const { return P; }

private:
  std::set<std::string> affectedUnits(const FileContents &Changed) const;
  llvm::Expected<Variant> build(const Method &How, const FileContents &Changed,
                                const std::set<std::string> &Affected,
                                Preparation Prepare);
  llvm::Expected<Variant> build(const Method &How,
                                const FileContents &Changed) {
    return build(How, Changed, affectedUnits(Changed), {});
  }
  llvm::Expected<Variant> choose(const FileContents &Unchanged);
  llvm::Error chooseFor(const FileContents &Edits);

  Project P;
  Method Chosen;
  bool Reproduces = false;
};

} // namespace tma

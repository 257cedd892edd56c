#pragma once

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <string>
#include <vector>

namespace tma {

/// A makefile, as far as it can be understood without running anything: its
/// variables, conditionals, includes and rules. Most functions yield nothing.
class Makefile {
public:
  /// \p Directory is where make would run.
  Makefile(llvm::StringRef Path, llvm::StringRef Directory);

  struct Rule {
    /// The targets, a colon and the prerequisites, expanded.
    std::string Head;
    /// Not expanded.
    std::vector<std::string> Recipe;
  };
  const std::vector<Rule> &rules() const { return Rules; }

  std::string expand(llvm::StringRef Text) const;

private:
  void read(llvm::StringRef Path);
  void readLine(llvm::StringRef Line);
  bool readConditional(llvm::StringRef Line);
  bool holdsTrue(llvm::StringRef Keyword, llvm::StringRef Condition) const;
  void assign(llvm::StringRef Name, llvm::StringRef Value);
  std::string expand(llvm::StringRef Text, size_t &Budget) const;
  std::string evaluate(llvm::StringRef Reference, size_t &Budget) const;

  enum class Branch { Taken, NotYet, Over };

  std::string Directory;
  llvm::StringSet<> Visited;
  llvm::StringMap<std::string> Variables;
  std::vector<Branch> Conditionals;
  std::vector<Rule> Rules;
};

/// The file that make would read in \p Directory; empty if there is none.
std::string makefileIn(llvm::StringRef Directory);

} // namespace tma

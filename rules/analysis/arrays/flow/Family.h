// The holders that share one layout, and the fix that is made for them.
#pragma once

#include "rules/analysis/arrays/ArrayPlan.h"
#include "rules/analysis/arrays/values/Naming.h"
#include "rules/analysis/arrays/values/Visits.h"

namespace tma::arrays {

class Family {
public:
  explicit Family(Workspace &All)
      : All(All), Code(All.Code), Vals(All.values()), Text(Code),
        Names(Vals, Text) {}

  /// With all that have the same text.
  void join(const Entity &Holder);
  bool has(const Expr *Array) const {
    return Holders.contains(originOf(Array, Code).Holder);
  }
  /// Calls \p Examine for each holder, those that it joins too. False, with a
  /// blocker, as soon as one is reached in ways that cannot be followed.
  bool grow(llvm::function_ref<bool(const Entity &)> Examine);
  /// Blocks on a use or a source that no rewrite is known for.
  bool refuse(const Use &Unknown);
  bool refuse(const Source &Unknown, const Entity &Holder);

  void assume(llvm::StringRef Name, const Stmt *At, const llvm::Twine &What);
  /// The edit rests on knowing all callers of the function around \p S.
  void relyOn(const Stmt *S);
  /// The edit leaves this out, so what it names may have no use left.
  void drop(const Stmt *S) { Dropped.push_back(S); }
  /// The edit writes this text, so what it names is still used.
  std::string keep(const std::string &Written);

  /// A name that starts with \p Stem, and that no unit has for anything.
  std::string freshName(llvm::StringRef Stem) const;

  Outcome finish(std::string Title, std::string Proof);

  Workspace &All;
  const Program &Code;
  Values &Vals;
  Patch Text;
  Naming Names;
  Entities Holders;
  Safety Level = Safety::Proven;
  /// What the fix tests or assumes.
  std::vector<std::string> Caveats;

private:
  std::optional<Note> exposureOf(const Entity &Holder) const;
  void silenceUnused();
  void silence(const Entity &Unused, const Expr *LastUse);

  Entities Relied;
  std::vector<std::string> Assumptions;
  std::vector<const Stmt *> Dropped;
  std::set<std::string> Kept;
};

/// `(Type)Operand` or a static_cast, as the language of \p Near has it.
std::string castOf(llvm::StringRef Type, llvm::StringRef Operand,
                   const Stmt *Near, const Program &Code);

/// "file.c:12".
std::string placeOf(const Stmt *S, const Program &Code);

/// Where a helper for \p Text can go: before the declaration or the #define
/// that it is in, and before the comments on that.
std::optional<Region> topLevelBefore(const clang::Decl &Around);
Region lineBefore(const Region &Text);

} // namespace tma::arrays

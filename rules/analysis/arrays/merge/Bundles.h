// Which holders travel together. Each holder has a role: the array that it
// stands for, and so the field that it becomes. A bundle is holders of
// different roles, declared side by side, that become one.
//
// That is right if they move in lockstep: whatever gives one of them new
// storage or another length does the same to the others, with nothing in
// between that could tell. A bundle that lacks some roles may only look on.
#pragma once

#include "rules/analysis/arrays/flow/Family.h"

namespace tma::arrays {

/// In the order of their declarations.
using Bundle = std::vector<const Entity *>;

/// What one holder does in a step that all take.
struct Move {
  const Entity *Holder = nullptr;
  /// The initialiser, the argument, the assignment or the call.
  const Expr *By = nullptr;
  /// Null for an initialiser or an argument.
  const Expr *Mention = nullptr;
  /// Where it gives the holder an array.
  std::optional<Source> Given;
  /// "free", "push_back" or the like; "=" for what gives an array.
  std::string Name;
};

/// A move of each member of a bundle, in the order in which they run.
using Step = std::vector<Move>;

class Bundles {
public:
  explicit Bundles(Family &Arrays) : Arrays(Arrays), Code(Arrays.Code) {}

  /// From one holder of each role. False, with a blocker, if they part ways.
  bool find(llvm::ArrayRef<const Entity *> Seeds);

  unsigned roleOf(const Entity &Holder) const { return Roles.at(&Holder); }
  Bundle bundleOf(const Entity &Holder) const;

  std::vector<Bundle> All;
  std::vector<Step> Steps;
  /// What is no move and no flow.
  std::vector<Use> Uses;

private:
  bool assign(const Entity &Holder, unsigned Role, const Stmt *At);
  bool unite(llvm::ArrayRef<const Entity *> Holders, const Stmt *At);
  bool examine(const Entity &Holder);
  bool uniteParameters();
  bool matchMoves(const Bundle &Together);
  bool checkStep(Step &Taken);
  bool isUndisturbed(const Step &Taken);
  bool isOnFailure(const Move &Release, const Bundle &Together) const;
  bool haveOneObject(llvm::ArrayRef<const Expr *> Mentions) const;

  Family &Arrays;
  const Program &Code;
  size_t RoleCount = 0;
  std::map<const Entity *, unsigned> Roles;
  std::map<const Entity *, const Entity *> Leaders;
  std::map<const Entity *, std::vector<Move>> Moves;
  std::vector<Use> Flows;
  bool HasChanged = false;
};

} // namespace tma::arrays

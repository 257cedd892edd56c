// What the names of a profile's functions say about them.
#pragma once

#include "profiler/profile/Profile.h"

namespace tma {

struct FunctionName {
  enum RoleKind { Ordinary, Constructor, Copier, Mover, Destructor };
  /// Without scopes, template arguments and parameters: "push_back".
  std::string Base;
  /// A constructor or an assignment may be a copier or a mover.
  RoleKind Role = Ordinary;

  /// The compiler calls it where the source shows no call.
  bool isUnwritten() const { return Role >= Copier; }
};

/// One for each of Profile::Functions.
std::vector<FunctionName> functionNamesOf(const Profile &P);

} // namespace tma

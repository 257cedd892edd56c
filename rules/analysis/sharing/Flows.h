// What each pointer and reference of a program may lead to. A thread reaches
// its data through a parameter or a struct that another function filled in, so
// no fix for false sharing can be found within one function.
//
// The analysis ignores order, and does not tell one object's field from
// another's. It is plain data, gathered one unit at a time.
#pragma once

#include "rules/analysis/sharing/Route.h"

namespace tma::analysis::sharing {

class Flows {
public:
  Flows(const clang::Stmt &HotLoop, const clang::ASTContext &AST)
      : Routes(HotLoop, AST) {}

  /// A value that a pointer or reference is given.
  struct Source {
    Route From;
    Note Where;
  };
  /// A use of an address that the analysis does not follow.
  struct Escape {
    enum EscapeKind {
      Stepped, ///< The pointer may be moved to a neighbouring element.
      Kept,    ///< The address may turn up anywhere.
    };
    EscapeKind Kind;
    Route What;
    Note Where;
    bool IsPointer = true;
  };

  void gather(const clang::ASTContext &AST);

  /// Routes without a root of the kind Behind, one of which \p R is. The keys
  /// of the pointers on the way go into \p Via.
  std::vector<Route> originsOf(const Route &R,
                               std::set<std::string> *Via = nullptr) const;
  /// Whether the two may be the same memory, at any time.
  bool mayAlias(const Route &A, const Route &B) const;

  Router Routes;
  /// By the key of the variable, field, result or `this` that gets them.
  std::map<std::string, std::vector<Source>> Sources;
  std::vector<Escape> Escapes;
  /// Functions with a body in some unit.
  std::set<std::string> Defined;
  /// Their main files.
  std::set<std::string> Units;

private:
  class Gatherer;
  void resolve(const Route &R, std::set<std::string> &Active,
               std::set<std::string> &Via, std::vector<Route> &Found) const;
  bool isKept(const Route &Origin) const;
};

} // namespace tma::analysis::sharing

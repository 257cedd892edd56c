// Whether another thread reads an object while the threads that write it are
// running, as a progress bar does. Where it is unclear what runs when, it does.
#pragma once

#include "rules/analysis/sharing/Flows.h"

namespace tma::analysis::sharing {

class Onlookers {
public:
  /// Watches the objects of these types, given in their canonical spelling.
  explicit Onlookers(std::set<std::string> Types) : Types(std::move(Types)) {}

  void gather(const clang::ASTContext &AST, Router &Routes);

  /// A read of \p Watched that may come before the join, other than those at
  /// the given places.
  std::optional<Note> find(const Route &Watched, const Flows &Known,
                           llvm::ArrayRef<SourcePosition> Excepted) const;

private:
  struct Read {
    Route What;
    Note Where;
    std::string Function;
    /// Threads that its own function started may be running.
    bool IsMeanwhile = false;
  };
  class Gatherer;

  std::set<std::string> Types;
  std::vector<Read> Reads;
  /// Functions go by their bare names, which covers overriders too.
  std::map<std::string, std::set<std::string>> Callees;
  /// Those that threads start with, that are called meanwhile, or that are
  /// handed to who knows whom.
  std::set<std::string> Concurrent;
  /// Some function returns while its threads are running.
  bool IsOpenEnded = false;
  /// Otherwise the threads come from code that was not seen.
  bool StartsThreads = false;
};

} // namespace tma::analysis::sharing

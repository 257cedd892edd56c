// A loop that takes its work from a queue of its own, as a search does:
//
//   while (!q.empty()) {
//     const int u = q.front();
//     q.pop();
//     ... q.push(v) ...
//
// Nothing else takes or changes an element. So the one that is some places from
// the front is that of the iteration as many later.
#pragma once

#include "rules/analysis/arrays/flow/Patch.h"
#include "rules/analysis/latency/ahead/Course.h"

namespace tma::latency {

struct Worklist {
  /// A std::queue or a std::deque.
  const clang::VarDecl *Queue;
  const Expr *Front;

  static std::optional<Worklist> of(const Stmt *Loop, const Program &Code);

  /// A queue does not show its elements, so this makes it the deque that it
  /// wraps. False if the preprocessor is in the way.
  [[nodiscard]] bool expose(arrays::Patch &Text, const Program &Code) const;
};

} // namespace tma::latency

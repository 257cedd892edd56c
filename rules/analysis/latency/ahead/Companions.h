// A companion stands beside a function of the user's, and prefetches what that
// is going to read. It has the function's rights, so it can name private
// members:
//
//   bool contains(Key key) const { return slots_[hash(key) & mask_] == key; }
//   void prefetch_contains(Key key) const {
//     __builtin_prefetch(&slots_[hash(key) & mask_]);
//   }
#pragma once

#include "rules/analysis/latency/memory/Storage.h"

namespace tma::latency {

/// Why the callee cannot have one for this call; else empty.
llvm::StringRef obstacleToCompanion(const Expr *Call,
                                    const clang::FunctionDecl &Callee,
                                    const Program &Code);
/// What has to precede its name there, such as "util::".
std::string qualifierOf(const Expr *Call, const clang::FunctionDecl &Callee,
                        const Program &Code);
/// Whether it must take the parameter, used or not.
bool isNeededToDeduce(const clang::ParmVarDecl &Parameter);

class Companions {
public:
  Companions(arrays::Workspace &All, arrays::Patch &Text)
      : All(All), Text(Text) {}

  /// Writes one, unless there is one like it. Returns its name.
  std::string add(const clang::FunctionDecl &Callee,
                  llvm::ArrayRef<const clang::ParmVarDecl *> Parameters,
                  const std::string &Body);

private:
  arrays::Workspace &All;
  arrays::Patch &Text;
  std::map<std::pair<const clang::FunctionDecl *, std::string>, std::string>
      Names;
};

} // namespace tma::latency

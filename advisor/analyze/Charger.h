// The top of a sampled stack is seldom what a reader wants to hear of: it is
// vector::operator[], a one-line accessor, or some variant of memcpy. So each
// sample moves outwards, through inlined frames and then real calls, to the
// first function of the user's that is more than an accessor. A sample that
// passed a real call on the way also names the library function called.
#pragma once

#include "profiler/profile/Profile.h"

#include <set>

namespace tma {

/// Who is charged. The texts belong to the profile.
struct Account {
  llvm::StringRef Function;
  /// Empty if none of the code on the stack is the user's.
  llvm::StringRef File;
  llvm::StringRef Module;
  unsigned Line = 0;
  unsigned Column = 0;
  llvm::StringRef Callee;
};

class Charger {
public:
  explicit Charger(const Profile &P);

  /// \p Code is in a module, and \p Caller is a node of the stack tree or none.
  Account charge(CodeAddress Code, uint32_t Caller = NoIndex) const;

  /// The latch of the innermost loop of the user's on the stack. Failing that,
  /// of the loop that the code itself is in.
  std::optional<CodeAddress> loopAround(CodeAddress Code,
                                        uint32_t Caller) const;

private:
  /// Of an instruction's inline stack. Null if no frame is the user's.
  const Frame *choose(CodeAddress Address) const;
  bool isUsers(const Frame &F) const;
  const Frame *ownFrame(const Instruction &Code) const;
  llvm::StringRef symbolOf(uint32_t Function) const;
  llvm::StringRef calleeOf(CodeAddress Call, CodeAddress Target) const;
  std::optional<CodeAddress> latchOf(CodeAddress Code) const;

  const Profile &P;
  /// The lines that were seen of each function.
  std::map<uint32_t, std::set<uint32_t>> Lines;
  /// Copy constructors and their like that the compiler wrote. Their one line
  /// is that of the class.
  std::set<uint32_t> Generated;
  /// Module, loop, and a function that has code of its own in that loop.
  std::set<std::tuple<uint32_t, uint32_t, uint32_t>> InLoop;
  /// What choose() said: a caller is asked about again and again.
  mutable std::map<CodeAddress, const Frame *> Chosen;
};

} // namespace tma

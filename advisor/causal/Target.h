// The code that an experiment pretends to be faster.
#pragma once

#include "advisor/report/Report.h"

namespace tma {

class Target {
public:
  /// The finding's lines, with all that they call.
  Target(const Profile &P, const Finding &F);
  /// The function, with the library code that it calls.
  Target(const Profile &P, const Hotspot &H);

  /// The stack is innermost first, and names the profile's modules.
  bool holds(llvm::ArrayRef<CodeAddress> Stack) const;

private:
  enum class Answer { Yes, No, AskCaller };
  Target(const Profile &P,
         llvm::function_ref<Answer(CodeAddress, const Instruction &)> Judge);
  Answer answerFor(CodeAddress Code) const;

  /// For each module. A profile knows the instructions that it has met; any
  /// other is taken to be like the nearest of those.
  std::vector<std::map<uint64_t, Answer>> Answers;
};

} // namespace tma

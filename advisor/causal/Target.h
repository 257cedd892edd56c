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
  /// Nothing for an instruction that is to be like its neighbours.
  using Judgement = llvm::function_ref<std::optional<Answer>(
      CodeAddress, const Instruction &)>;
  Target(const Profile &P, Judgement Judge);
  Answer answerFor(CodeAddress Code) const;

  /// For each module. A profile knows the instructions that it has met; any
  /// other is taken to be like the nearest of those.
  std::vector<std::map<uint64_t, Answer>> Answers;
};

} // namespace tma

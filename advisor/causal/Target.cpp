#include "advisor/causal/Target.h"

#include "advisor/analyze/Charger.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tma {

Target::Target(const Profile &P, Judgement Judge) : Answers(P.Modules.size()) {
  for (const auto &[Index, M] : enumerate(P.Modules))
    for (const auto &[Address, Code] : M.Instructions)
      if (const std::optional<Answer> Known =
              Judge({static_cast<uint32_t>(Index), Address}, Code))
        Answers[Index][Address] = *Known;
}

Target::Target(const Profile &P, const Finding &F)
    : Target(
          P,
          [&](CodeAddress, const Instruction &Code) -> std::optional<Answer> {
            const auto IsInFile = [&](const Frame &At) {
              return At.File != NoIndex &&
                     P.Files[At.File].Path == F.Where.File;
            };
            for (const Frame &At : make_filter_range(Code.Frames, IsInFile)) {
              // Compilers give no line to code that stems from several.
              if (At.Line == 0)
                return std::nullopt;
              if (At.Line >= F.Where.Line &&
                  At.Line <= std::max(F.EndLine, F.Where.Line))
                return Answer::Yes;
            }
            return Answer::AskCaller;
          }) {}

Target::Target(const Profile &P, const Hotspot &H)
    : Target(
          P, [&, Charges = Charger(P)](CodeAddress Code, const Instruction &) {
            const Account A = Charges.charge(Code);
            if (A.Function == H.Where.Function && A.File == H.Where.File &&
                A.Module == H.Where.Module)
              return Answer::Yes;
            return A.File.empty() && !H.Where.File.empty() ? Answer::AskCaller
                                                           : Answer::No;
          }) {}

Target::Answer Target::answerFor(CodeAddress Code) const {
  if (Code.Module == NoIndex || Answers[Code.Module].empty())
    return Answer::AskCaller;
  const std::map<uint64_t, Answer> &Known = Answers[Code.Module];
  auto Nearest = Known.lower_bound(Code.Address);
  if (Nearest == Known.end() ||
      (Nearest != Known.begin() && Code.Address - std::prev(Nearest)->first <
                                       Nearest->first - Code.Address))
    --Nearest;
  return Nearest->second;
}

bool Target::holds(ArrayRef<CodeAddress> Stack) const {
  for (const CodeAddress Code : Stack)
    if (const Answer A = answerFor(Code); A != Answer::AskCaller)
      return A == Answer::Yes;
  return false;
}

} // namespace tma

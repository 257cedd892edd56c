#include "advisor/analyze/Charger.h"

#include "advisor/report/Names.h"
#include "profiler/profile/Slices.h"
#include "profiler/profile/Symbols.h"
#include "profiler/profile/UserCode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {

Charger::Charger(const Profile &P) : P(P) {
  for (const auto &[Index, M] : enumerate(P.Modules))
    for (const Instruction &Code : make_second_range(M.Instructions)) {
      for (const Frame &F : Code.Frames)
        if (F.Line != 0)
          Lines[F.Function].insert(F.Line);
      if (const Frame *Own = userFrame(P, Code))
        InLoop.insert({Index, Code.Loop, Own->Function});
    }
  const std::vector<FunctionName> Names = functionNamesOf(P);
  for (const auto &[Function, Seen] : Lines)
    if (Function != NoIndex && Names[Function].isUnwritten() &&
        Seen.size() == 1)
      Generated.insert(Function);
}

bool Charger::isUsers(const Frame &F) const {
  return F.File != NoIndex && F.Line != 0 &&
         !isSystemPath(P.Files[F.File].Path) && !Generated.contains(F.Function);
}

const Frame *Charger::ownFrame(const Instruction &Code) const {
  const auto Own = find_if(Code.Frames, [&](auto &F) { return isUsers(F); });
  return Own == Code.Frames.end() ? nullptr : &*Own;
}

const Frame *Charger::choose(CodeAddress Address) const {
  const auto [Known, IsNew] = Chosen.try_emplace(Address);
  const Frame *&Choice = Known->second;
  const Instruction *Code = IsNew ? P.instructionAt(Address) : nullptr;
  if (!Code || isSystemPath(P.Modules[Address.Module].Path))
    return Choice;
  Choice = ownFrame(*Code);
  // One line, inlined into a loop where its caller has code too, is an
  // accessor. One line with a loop to itself is not.
  for (const Frame *F = Choice; F && F != &Code->Frames.back(); ++F) {
    if (isUsers(*F) && Lines.at(F->Function).size() > 1)
      break;
    if (isUsers(F[1]) &&
        InLoop.contains({Address.Module, Code->Loop, F[1].Function}))
      Choice = &F[1];
  }
  return Choice;
}

StringRef Charger::symbolOf(uint32_t Function) const {
  return Function == NoIndex ? "" : withoutCloneSuffix(P.Functions[Function]);
}

// What the user called: a template inlined at the call, such as std::sort, says
// more than the helper that it calls in turn.
StringRef Charger::calleeOf(CodeAddress Call, CodeAddress Target) const {
  const Instruction &Code = *P.instructionAt(Call);
  const Frame *Own = ownFrame(Code);
  StringRef Symbol =
      Own == Code.Frames.data() ? "" : symbolOf(Own[-1].Function);
  if (Symbol.empty())
    Symbol = symbolOf(holderOf(P.instructionAt(Target)));
  return Symbol.empty() ? sys::path::filename(P.Modules[Target.Module].Path)
                        : Symbol;
}

Account Charger::charge(CodeAddress Code, uint32_t Caller) const {
  std::optional<CodeAddress> Inner;
  for (StackNode Node{Code, Caller};; Node = P.Stacks[Node.Caller]) {
    if (const Frame *F = choose(Node.Code))
      return {.Function = symbolOf(F->Function),
              .File = P.Files[F->File].Path,
              .Module = P.Modules[Node.Code.Module].Path,
              .Line = F->Line,
              .Column = F->Column,
              .Callee = Inner ? calleeOf(Node.Code, *Inner) : ""};
    if (Node.Code.Module != NoIndex)
      Inner = Node.Code;
    if (Node.Caller == NoIndex)
      return {.Function = symbolOf(holderOf(P.instructionAt(Code))),
              .Module = P.Modules[Code.Module].Path};
  }
}

std::optional<CodeAddress> Charger::latchOf(CodeAddress Code) const {
  const Instruction *I = P.instructionAt(Code);
  if (!I || I->Loop == NoIndex)
    return std::nullopt;
  return CodeAddress{Code.Module, P.Modules[Code.Module].Loops[I->Loop].Latch};
}

std::optional<CodeAddress> Charger::loopAround(CodeAddress Code,
                                               uint32_t Caller) const {
  for (StackNode Node{Code, Caller};; Node = P.Stacks[Node.Caller]) {
    if (const auto Latch = latchOf(Node.Code);
        Latch && (choose(*Latch) || choose(Node.Code)))
      return Latch;
    if (Node.Caller == NoIndex)
      return latchOf(Code);
  }
}

} // namespace tma

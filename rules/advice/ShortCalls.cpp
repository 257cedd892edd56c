#include "rules/advice/ShortCalls.h"

#include "rules/advice/TextSpan.h"

#include "clang/AST/Mangle.h"

using namespace clang;

namespace tma {
namespace {

/// The call is no large part of a longer function.
constexpr uint64_t MaxBytesToInline = 192;

/// The share of each, by its symbol.
std::map<StringRef, double> calleesOf(const Site &Hot,
                                      const UnitContext &Unit) {
  const Profile &P = Unit.Recorded;
  const std::optional<TextSpan> Span =
      TextSpans(Unit.AST.getSourceManager(), P).of(Hot.Node->getSourceRange());
  struct Tally {
    uint64_t Samples = 0, Lowest = UINT64_MAX, Highest = 0;
  };
  std::map<uint32_t, Tally> Callees;
  for (const StackNode &Top : P.Stacks) {
    if (!Span || Top.Caller == NoIndex ||
        P.Stacks[Top.Caller].Code.Module != Top.Code.Module)
      continue;
    const Instruction *Code = P.instructionAt(Top.Code);
    const Instruction *Call = P.instructionAt(P.Stacks[Top.Caller].Code);
    if (!Code || !Call || Code->Frames.empty() || Code->Unit == NoIndex ||
        Code->Unit == Call->Unit || Code->Loop != NoIndex ||
        Span->frameOf(*Call).Line == 0)
      continue;
    Tally &Sum = Callees[Code->Frames.back().Function];
    Sum = {Sum.Samples + Top.Samples, std::min(Sum.Lowest, Top.Code.Address),
           std::max(Sum.Highest, Top.Code.Address)};
  }
  std::map<StringRef, double> Shares;
  for (const auto &[Function, Sum] : Callees)
    if (Function != NoIndex && Sum.Highest - Sum.Lowest <= MaxBytesToInline)
      Shares[P.Functions[Function]] =
          double(Sum.Samples) / double(P.totalSamples());
  return Shares;
}

} // namespace

std::vector<ShortCall> shortCallsElsewhere(const Site &Hot,
                                           ArrayRef<const CallExpr *> Calls,
                                           const UnitContext &Unit) {
  std::map<StringRef, double> Shares = calleesOf(Hot, Unit);
  ASTNameGenerator Symbols(Unit.AST);
  std::vector<ShortCall> Found;
  for (const CallExpr *Call : Calls) {
    const FunctionDecl *Callee = Call->getDirectCallee();
    const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
    if (Shares.empty() || Callee->hasBody() ||
        Callee->hasAttr<NoInlineAttr>() || (Method && Method->isVirtual()))
      continue;
    if (const auto Entry = Shares.extract(Symbols.getName(Callee)))
      Found.push_back({Call, Entry.mapped()});
  }
  return Found;
}

} // namespace tma

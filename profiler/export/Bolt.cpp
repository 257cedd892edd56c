// BOLT's profile names functions and edges as BOLT alone sees them, so
// perf2bolt writes it, from "pre-aggregated" lines of addresses and counts:
//
//   T from to end count     a taken branch and the run after it
//   r start end count       a run after a return from another module
//   B from to count misses  a taken branch alone
//   S address count         a plain sample
#include "profiler/export/Formats.h"
#include "profiler/export/Tools.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

bool followsCall(RecordedBinary &B, uint64_t Address) {
  const RecordedBinary::Function *F = B.functionAt(Address);
  const uint32_t Step = F ? F->Graph.stepAt(Address) : 0;
  return Step > 0 && F->Graph.steps()[Step - 1].Leaves == FlowGraph::Flow::Call;
}

/// The part of the branch's executions that were mispredicted.
double missRate(const Module &M, uint64_t Branch) {
  const auto Found = M.Instructions.find(Branch);
  return Found != M.Instructions.end() && Found->second.Mispredicts
             ? std::clamp(Found->second.Mispredicts->Rate.value_or(0), 0.0, 1.0)
             : 0;
}

void listLegs(RecordedBinary &B, double Scale, raw_ostream &OS) {
  for (const auto &[Leg, Count] : B.legs(Scale)) {
    const auto [From, To, End] = Leg;
    if (End == FlowLeg::Elsewhere)
      OS << formatv("B {0:x-} {1:x-} {2} 0\n", From, To, Count);
    else if (From == FlowLeg::Elsewhere && followsCall(B, To))
      OS << formatv("r {0:x-} {1:x-} {2}\n", To, End, Count);
    else
      OS << formatv("T {0:x-} {1:x-} {2:x-} {3}\n", From, To, End, Count);
    if (const auto Misses =
            uint64_t(double(Count) * missRate(B.module(), From)))
      OS << formatv("B {0:x-} {1:x-} 0 {2}\n", From, To, Misses);
  }
}

void listSamples(const Module &M, raw_ostream &OS) {
  OS << "E cpu-clock\n";
  for (const auto &[Address, Code] : M.Instructions)
    if (Code.Samples)
      OS << formatv("S {0:x-} {1}\n", Address, Code.Samples);
}

} // namespace

Error writeBolt(RecordedBinary &B, double Scale, Exported &Out) {
  if (B.image().section(".note.bolt_info"))
    return createStringError(formatv(
        "{0} has been through BOLT already; record the original", B.path()));
  const bool CanMove = B.image().section(".rela.text").has_value();
  if (!CanMove)
    Out.Warnings.push_back(
        formatv("{0} has no relocations, so BOLT cannot reorder its functions; "
                "link it with -Wl,--emit-relocs and record it again.",
                B.path()));

  std::string Lines;
  raw_string_ostream OS(Lines);
  Conversion How{"perf2bolt", {"--pa"}, "--perfdata=", "-o="};
  const bool HasBranches = !B.module().Flow.empty();
  if (HasBranches) {
    listLegs(B, Scale, OS);
  } else {
    listSamples(B.module(), OS);
    How.Arguments.emplace_back("--ba");
    Out.Warnings.emplace_back(
        "The profile has no branches, so BOLT gets only samples, from which it "
        "gains less; record with bursts (no --evidence timer), or import from "
        "`perf record -b`.");
  }
  append_range(How.Arguments, ArrayRef<std::string>{"--", B.path().str()});
  if (Error Failure = convert(How, Lines).moveInto(Out.Bytes))
    return Failure;
  // It succeeds even if nothing matched. Samples come with a line of heading.
  if (StringRef(Out.Bytes).count('\n') <= (HasBranches ? 0 : 1))
    return createStringError(
        formatv("the profile is empty for the functions of {0} that BOLT can "
                "read; record a run that spends its time there",
                B.path()));
  Out.Flags = {"-reorder-blocks=ext-tsp", "-split-functions", "-split-all-cold",
               "-split-eh"};
  if (CanMove)
    Out.Flags.emplace_back("-reorder-functions=cdsort");
  return Error::success();
}

} // namespace tma

#include "profiler/export/RecordedBinary.h"

#include "profiler/binary/DebugFile.h"

#include "llvm/DebugInfo/DWARF/DWARFCompileUnit.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <cmath>

using namespace llvm;

namespace tma {
namespace {

bool isBuildOf(const Module &M, const ElfImage &Image) {
  return M.BuildId.empty() ? M.CodeHash == Image.codeHash()
                           : M.BuildId == Image.buildId();
}

Error anotherBuild(const Module &M, StringRef Path) {
  if (!wasRead(M))
    return createStringError(formatv(
        "{0} could not be read when the profile was made; record again, "
        "or import again with --binary",
        M.Path));
  return createStringError(
      formatv("the profile is of another build than {0}; record that one, or "
              "name the build that was recorded with --binary",
              Path));
}

} // namespace

RecordedBinary::RecordedBinary(const Module &Recorded,
                               std::unique_ptr<ElfImage> File)
    : Recorded(&Recorded), Image(std::move(File)),
      Debug(hasDwarf(*Image) ? nullptr : findDebugFile(*Image)),
      Symbols(debugImage()) {}

Expected<RecordedBinary> RecordedBinary::open(const Module &M) {
  auto Image = ElfImage::open(M.Path);
  if (!Image && wasRead(M))
    return createStringError(formatv(
        "{0} is gone or cannot be read; name a copy of it with --binary",
        M.Path));
  if (!Image || !isBuildOf(M, *Image))
    return anotherBuild(M, M.Path);
  return RecordedBinary(M, std::move(Image));
}

Expected<RecordedBinary> RecordedBinary::open(const Profile &P,
                                              StringRef Path) {
  auto Image = ElfImage::open(Path);
  if (!Image)
    return createStringError(formatv(
        "{0} {1}; give --binary an executable or a library that was recorded",
        Path,
        sys::fs::exists(Path) ? "is not a readable 64-bit ELF file"
                              : "does not exist"));
  for (const Module &M : P.Modules)
    if (isBuildOf(M, *Image))
      return RecordedBinary(M, std::move(Image));
  for (const Module &M : P.Modules)
    if (sys::path::filename(M.Path) == sys::path::filename(Path))
      return anotherBuild(M, Path);
  return createStringError(formatv(
      "the profile is of another program or build, in which {0} did not run; "
      "record a run that uses it",
      Path));
}

DWARFContext &RecordedBinary::dwarf() {
  if (!Dwarf)
    Dwarf = DWARFContext::create(
        debugImage().object(), DWARFContext::ProcessDebugRelocations::Ignore,
        nullptr, (path() + ".dwp").str(), consumeError, consumeError);
  return *Dwarf;
}

DWARFUnit *RecordedBinary::mainUnit() {
  DenseMap<DWARFUnit *, double> Executions;
  DWARFUnit *Main = nullptr;
  for (const auto &[Leg, Count] : Recorded->Flow)
    if (DWARFUnit *U = Leg.To == FlowLeg::Elsewhere
                           ? nullptr
                           : dwarf().getCompileUnitForCodeAddress(Leg.To)) {
      const double Sum = Executions[U] += double(Count.Executions);
      if (Sum > Executions.lookup(Main))
        Main = U;
    }
  return Main;
}

// "GNU C++17 12.2.0 -O2", or "Debian clang version 14.0.6".
RecordedBinary::Compiler RecordedBinary::compiler() {
  const StringRef Producer = dwarf::toStringRef(
      mainUnit()->getNonSkeletonUnitDIE().find(dwarf::DW_AT_producer));
  Compiler Found{Producer.starts_with("GNU "), 0};
  (Found.IsGcc ? Producer.split(' ').second.split(' ')
               : Producer.split("version "))
      .second.consumeInteger(10, Found.Release);
  return Found;
}

const RecordedBinary::Function *RecordedBinary::functionAt(uint64_t Address) {
  const SymbolTable::Symbol *S = Symbols.functionAt(Address);
  if (!S)
    return nullptr;
  if (const auto Known = Functions.find(S->Start); Known != Functions.end())
    return &Known->second;
  const ArrayRef<uint8_t> Code = Image->code({S->Start, S->Start + S->Size});
  if (Code.empty())
    return nullptr;
  return &Functions.emplace(S->Start, Function{S->Name, {S->Start, Code}})
              .first->second;
}

bool RecordedBinary::runsStraight(const FlowLeg &Leg) {
  using enum FlowGraph::Flow;
  const Function *F = functionAt(Leg.To);
  if (!F)
    return Leg.End != FlowLeg::Elsewhere &&
           Symbols.functionAt(Leg.To) == Symbols.functionAt(Leg.End);
  const FlowGraph &G = F->Graph;
  if (!G.contains(Leg.End) || Leg.End < Leg.To)
    return false;
  const uint32_t First = G.stepAt(Leg.To), Last = G.stepAt(Leg.End);
  return G.addressOf(First) == Leg.To && G.addressOf(Last) == Leg.End &&
         all_of(G.steps().slice(First, Last - First), [](const auto &Step) {
           return Step.Leaves == Next || Step.Leaves == Branch;
         });
}

std::vector<std::pair<FlowLeg, uint64_t>>
RecordedBinary::legs(double Scale) const {
  std::vector<std::pair<FlowLeg, uint64_t>> Legs;
  for (const auto &[Leg, Count] : Recorded->Flow)
    Legs.emplace_back(Leg, std::ceil(double(Count.Executions) / Scale));
  return Legs;
}

} // namespace tma

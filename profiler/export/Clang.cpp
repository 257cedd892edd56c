// llvm-profgen turns runs and branches into counts by line and discriminator,
// or by pseudo probe where the binary has those, within each inlined call. The
// profiles of several modules are then joined, as one build makes them all.
#include "profiler/export/Formats.h"
#include "profiler/export/Tools.h"

#include "llvm/IR/LLVMContext.h"
#include "llvm/ProfileData/SampleProfReader.h"
#include "llvm/ProfileData/SampleProfWriter.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace llvm;
using namespace llvm::sampleprof;

namespace tma {
namespace {

/// Profi repairs counts that do not add up.
constexpr unsigned FirstWithProfi = 16;

bool hasProbes(const RecordedBinary &B) {
  return B.image().section(".pseudo_probe") ||
         B.debugImage().section(".pseudo_probe");
}

/// Clang writes them only when it is told to.
bool hasDiscriminators(RecordedBinary &B) {
  const auto *Lines = B.dwarf().getLineTableForUnit(B.mainUnit());
  return Lines &&
         any_of(Lines->Rows, [](const auto &Row) { return Row.Discriminator; });
}

bool hasUniqueNames(const RecordedBinary &B) {
  const auto Names = B.debugImage().section(".strtab");
  return Names && contentsOf(*Names).contains(FunctionSamples::UniqSuffix);
}

/// The number of runs and "first-last:count" for each, then the number of
/// branches and "from->to:count".
std::string listLegs(RecordedBinary &B, double Scale) {
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> Runs, Branches;
  for (const auto &[Leg, Count] : B.legs(Scale)) {
    if (B.runsStraight(Leg))
      Runs[{Leg.To, Leg.End}] += Count;
    if (Leg.To != FlowLeg::Elsewhere)
      Branches[{Leg.From, Leg.To}] += Count;
  }
  std::string Text;
  raw_string_ostream OS(Text);
  for (const auto &[List, Sign] : {std::pair(&Runs, "-"), {&Branches, "->"}}) {
    OS << List->size() << '\n';
    for (const auto &[Ends, Count] : *List)
      OS << formatv("{0:x-}{1}{2:x-}:{3}\n", Ends.first, Sign, Ends.second,
                    Count);
  }
  return Text;
}

Expected<std::unique_ptr<SampleProfileReader>>
symbolise(RecordedBinary &B, double Scale, LLVMContext &Context) {
  // With the list of symbols, Clang tells code that never ran from new code.
  Expected<std::string> Bytes =
      convert({"llvm-profgen",
               {"--use-offset=0", "--populate-profile-symbol-list",
                ("--binary=" + B.path()).str(),
                ("--debug-binary=" + B.debugImage().path()).str()},
               "--unsymbolized-profile=",
               "--output="},
              listLegs(B, Scale));
  if (!Bytes)
    return Bytes.takeError();
  // It succeeds even if nothing matched.
  auto Buffer = MemoryBuffer::getMemBufferCopy(*Bytes);
  auto Reader =
      SampleProfileReader::create(Buffer, Context, *vfs::getRealFileSystem());
  if (!Reader || (*Reader)->read() || (*Reader)->getProfiles().empty())
    return createStringError(
        formatv("the profile is empty for the code of {0} that has debug info; "
                "compile all of it with -g -fdebug-info-for-profiling",
                B.path()));
  return std::move(*Reader);
}

} // namespace

Error writeClang(MutableArrayRef<RecordedBinary> Binaries, double Scale,
                 Exported &Out) {
  const bool ByProbe = hasProbes(Binaries.front());
  LLVMContext Context;
  // They own the names.
  std::vector<std::unique_ptr<SampleProfileReader>> Readers;
  SampleProfileMap Functions;
  ProfileSymbolList Symbols;
  for (RecordedBinary &B : Binaries) {
    if (hasProbes(B) != ByProbe)
      return createStringError(formatv(
          "only one of {0} and {1} has pseudo probes; compile both with "
          "-fpseudo-probe-for-profiling, or choose one with --binary",
          Binaries.front().path(), B.path()));
    if (!ByProbe && !hasDiscriminators(B))
      Out.Warnings.push_back(
          formatv("The branches within a line of {0} are not told apart; "
                  "compile it with -fdebug-info-for-profiling.",
                  B.path()));
    if (Error Failure =
            symbolise(B, Scale, Context).moveInto(Readers.emplace_back()))
      return Failure;
    for (const FunctionSamples &F :
         make_second_range(Readers.back()->getProfiles()))
      Functions.create(F.getContext()).merge(F);
    if (const auto List = Readers.back()->getProfileSymbolList())
      Symbols.merge(*List);
  }

  SmallString<0> Bytes;
  std::unique_ptr<raw_ostream> OS =
      std::make_unique<raw_svector_ostream>(Bytes);
  auto Writer = SampleProfileWriter::create(OS, SPF_Ext_Binary);
  if (!Writer)
    return errorCodeToError(Writer.getError());
  (*Writer)->setProfileSymbolList(&Symbols);
  if (const std::error_code Failure = (*Writer)->write(Functions))
    return errorCodeToError(Failure);
  Out.Bytes = Bytes.str();

  Out.Flags = {ByProbe ? "-fpseudo-probe-for-profiling"
                       : "-fdebug-info-for-profiling"};
  if (Binaries.front().compiler().Release >= FirstWithProfi)
    Out.Flags.emplace_back("-fsample-profile-use-profi");
  if (any_of(Binaries, hasUniqueNames))
    Out.Flags.emplace_back("-funique-internal-linkage-names");
  return Error::success();
}

} // namespace tma
